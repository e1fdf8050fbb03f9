#include "messages/build.hpp"

#include <fmt/core.h>

namespace drover {

std::string opening_line(const BuildName& build) {
  return fmt::format("[drover] Build {} of {}\n", build.number, build.job);
}

std::string Cause::text() const {
  switch (kind) {
    case Kind::user:
      break;
    case Kind::schedule:
      return "cron schedule";
    case Kind::upstream:
      return "after " + build.text();
    case Kind::retry:
      return "retry of lost build " + std::to_string(build.number);
    case Kind::restore:
      return "repeat of build " + std::to_string(build.number) + " after a restore";
  }
  return user;
}

}  // namespace drover
