#include "actors/node/home.hpp"

#include <fmt/core.h>

#include <sstream>

#include "messages/result.hpp"

namespace drover {
namespace {

fs::path made(const fs::path& folder) {
  create_folder_durably(fs::absolute(folder).lexically_normal().remove_trailing_separator(), 0700);
  return fs::canonical(folder);
}

}  // namespace

Home::Home(const fs::path& folder, const std::string& owner, int format)
    : path_(made(folder)), lock_(path_, O_RDONLY | O_DIRECTORY) {
  const auto refusal = [&](const std::string& reason) {
    return Error(Error::Kind::conflict, fmt::format("the home {} {}", path_.string(), reason));
  };
  if (!lock_.try_lock()) {
    throw refusal("is in use by another drover process; stop that one, or choose another --home");
  }
  const auto marker = read_file_if_exists(path_ / "format");
  if (!marker) {
    replace_file_durably(path_ / "format", fmt::format("drover {} {}\n", owner, format));
    return;
  }
  std::string product;
  std::string found_owner;
  int found_format = 0;
  std::istringstream(*marker) >> product >> found_owner >> found_format;
  if (product != "drover" || found_owner != owner) {
    throw refusal(fmt::format("is not a drover {}'s; choose another --home", owner));
  }
  if (found_format > format) {
    throw refusal(
        fmt::format("has format {}, and this drover reads up to format {}; run a newer one",
                    found_format, format));
  }
}

}  // namespace drover
