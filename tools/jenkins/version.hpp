// What drover answers when a client asks which Jenkins it has reached.
#pragma once

namespace drover::jenkins {

/// A long-term release, since clients choose their calls by comparing the number.
constexpr const char* version = "2.479.1";

}  // namespace drover::jenkins
