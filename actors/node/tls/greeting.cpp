#include "actors/node/tls/greeting.hpp"

#include <charconv>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "messages/result.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

constexpr std::string_view opening = "drover ";

std::string greeting(std::string_view verdict) {
  std::string line = fmt::format("{}{} {}", opening, protocol_version, verdict);
  line.resize(std::min(line.size(), greeting_size_limit - 1));
  return line + '\n';
}

}  // namespace

std::string welcoming_greeting(Epoch epoch) {
  return greeting(fmt::format("ok {} {}", program_version(), static_cast<std::uint64_t>(epoch)));
}

std::string refusing_greeting(std::string_view why) {
  return greeting("refused " + printable(why));
}

Greeting check_greeting(std::string_view line) {
  const std::string welcome = fmt::format("{}{} ok ", opening, protocol_version);
  if (line.starts_with(welcome) && line.ends_with('\n')) {
    std::string version;
    std::uint64_t epoch = 0;
    std::istringstream(std::string(line.substr(welcome.size()))) >> version >> epoch;
    return {printable(version), Epoch{epoch}};
  }
  int version = protocol_version;
  if (line.starts_with(opening)) {
    std::from_chars(line.data() + opening.size(), line.data() + line.size(), version);
  }
  if (version != protocol_version) {
    throw Error(Error::Kind::conflict,
                fmt::format("the master speaks protocol version {} and this agent speaks version "
                            "{}",
                            version, protocol_version));
  }
  const std::string refusal = fmt::format("{}{} refused ", opening, protocol_version);
  if (!line.starts_with(refusal) || !line.ends_with('\n')) {
    throw Error(Error::Kind::unavailable, "it does not greet as a drover master does");
  }
  line.remove_prefix(refusal.size());
  line.remove_suffix(1);
  throw Error(Error::Kind::forbidden, "the master refuses this agent: " + printable(line));
}

}  // namespace drover
