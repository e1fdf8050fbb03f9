// Durations and sizes as people write and read them.
#pragma once

#include <string>
#include <string_view>

#include "messages/ids.hpp"

namespace drover {

/// "90s", "30m", "1h30m", "1.5 hours", "90d". Only zero needs no unit. Throws Error.
Duration parse_duration(std::string_view text);
/// "512", "10MB", "2GiB". A lone letter, as in "2G", is binary. Throws Error.
std::uint64_t parse_size(std::string_view text);

/// Exact, in the largest unit that fits: "90s", "2GiB". The parsers give the same value back.
std::string spell_duration(Duration duration);
std::string spell_size(std::uint64_t bytes);

/// Rounded for the eye: "1.8 s", "2 min 5 s".
std::string describe_duration(Duration duration);
/// Rounded for the eye: "512 B", "1.5 MiB".
std::string describe_size(std::uint64_t bytes);

}  // namespace drover
