// The one line that the master sends after TLS and before CAF's protocol:
//
//     drover PROTOCOL ok PROGRAM_VERSION EPOCH
//     drover PROTOCOL refused REASON
//
// Its first two words are the same in every version, so that any two can tell that they differ.
#pragma once

#include <string>
#include <string_view>

#include "messages/lease.hpp"

namespace drover {

/// In bytes, with the newline. A longer reason is cut short.
constexpr std::size_t greeting_size_limit = 1024;

struct Greeting {
  std::string version;  ///< Of the master's program.
  Epoch epoch{};
};

std::string welcoming_greeting(Epoch epoch = {});
std::string refusing_greeting(std::string_view why);

/// Takes a line with its newline. Unless it is a welcome, throws the Error that Dialer::dial names.
Greeting check_greeting(std::string_view line);

}  // namespace drover
