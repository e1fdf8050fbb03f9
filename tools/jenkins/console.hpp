// A build's log, as Jenkins's clients read it: whole, or by asking again and again for the rest.
#pragma once

#include "actors/master/farm.hpp"
#include "tools/http/message.hpp"

namespace drover::jenkins {

/// All that the log holds just now.
http::Response console_text(const Farm& farm, const BuildRecord& build);

/// The log from `start` on, with headers that say where to go on and whether to. Clients decode
/// each answer by itself, so a character of which only a part has arrived waits for the next.
http::Response progressive_text(const Farm& farm, const BuildRecord& build, ByteOffset start);

}  // namespace drover::jenkins
