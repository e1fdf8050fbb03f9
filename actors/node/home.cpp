#include "actors/node/home.hpp"

#include <fmt/core.h>

#include "actors/node/home_format.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

fs::path made(const fs::path& folder) {
  create_folder_durably(fs::absolute(folder).lexically_normal().remove_trailing_separator(), 0700);
  return fs::canonical(folder);
}

}  // namespace

Home::Home(const fs::path& folder, const std::string& owner, int format, int newest)
    : path_(made(folder)), lock_(path_, O_RDONLY | O_DIRECTORY) {
  if (!lock_.try_lock()) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} is in use by another drover process; stop that one, or "
                            "choose another --home",
                            path_.string()));
  }
  if (fs::exists(path_ / "format")) {
    check_home_format(path_, owner, std::max(format, newest));
  } else {
    write_home_format(path_, owner, format);
  }
}

}  // namespace drover
