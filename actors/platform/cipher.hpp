// AES-256-GCM, from OpenSSL. A sealed text is a version byte, the nonce, the cipher text and the
// tag.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "actors/platform/hash.hpp"

namespace drover {

using CipherKey = Sha256::Sum;

/// `purpose` isn't stored, and must be given again to unseal.
std::string seal(const CipherKey& key, std::string_view purpose, std::string_view text);
/// Nothing if the key or the purpose is wrong, or any byte has changed.
std::optional<std::string> unseal(const CipherKey& key, std::string_view purpose,
                                  std::string_view sealed);

}  // namespace drover
