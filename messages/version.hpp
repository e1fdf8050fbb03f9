// The versions of the program, and of what its nodes say to each other.
#pragma once

#include <string_view>

namespace drover {

/// CAF matches message types by name and checks no schema, so any change to a message that crosses
/// the network needs a new number here. tests/messages pins each message's bytes.
constexpr int protocol_version = 4;

std::string_view program_version();

}  // namespace drover
