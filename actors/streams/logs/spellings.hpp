// The forms that a secret takes when programs print it: as sh and bash quote it, in base64, in a
// URL, and in JSON. Each is without the quotes around it, since it may be part of a longer word.
#pragma once

#include <set>
#include <string>

namespace drover {

/// The text itself is one of them.
std::set<std::string> spellings_of(const std::string& text);
/// These are for a whole secret: its lines have none.
std::set<std::string> base64_spellings_of(const std::string& text);

}  // namespace drover
