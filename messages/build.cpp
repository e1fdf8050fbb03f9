#include "messages/build.hpp"

#include <fmt/core.h>

namespace drover {

std::string opening_line(const BuildName& build) {
  return fmt::format("[drover] Build {} of {}\n", build.number, build.job);
}

}  // namespace drover
