// A token is a secret, and the fingerprint of the authority that its master must prove to have.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "messages/ids.hpp"

namespace drover {

std::string make_token(const Digest& authority);

/// Nothing if the text is not shaped like a token.
std::optional<Digest> authority_pinned_by(std::string_view token);

}  // namespace drover
