#include "actors/node/home_format.hpp"

#include <fmt/core.h>

#include <sstream>

#include "messages/result.hpp"

namespace drover {

void write_home_format(const fs::path& home, const std::string& owner, int format) {
  replace_file_durably(home / "format", fmt::format("drover {} {}\n", owner, format));
}

void check_home_format(const fs::path& home, const std::string& owner, int format) {
  std::string product;
  std::string found_owner;
  int found_format = 0;
  std::istringstream(read_file(home / "format")) >> product >> found_owner >> found_format;
  if (product != "drover" || found_owner != owner) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} is not a drover {}'s; choose another --home",
                            home.string(), owner));
  }
  if (found_format > format) {
    throw Error(Error::Kind::conflict,
                fmt::format("the home {} has format {}, and this drover reads up to format {}; "
                            "run a newer one",
                            home.string(), found_format, format));
  }
}

}  // namespace drover
