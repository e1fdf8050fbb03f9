#include "actors/master/forges/signature.hpp"

#include <openssl/crypto.h>

#include "messages/ids.hpp"

namespace drover {

const char* Signature::header() const {
  return kind_ == ForgeKind::github  ? "X-Hub-Signature-256"
         : kind_ == ForgeKind::gitea ? "X-Gitea-Signature"
                                     : "X-Gitlab-Token";
}

bool Signature::matches(const std::string& given) {
  const std::string sum = Digest{sum_.finish()}.hex();
  const std::string expected = kind_ == ForgeKind::github  ? "sha256=" + sum
                               : kind_ == ForgeKind::gitea ? sum
                                                           : secret_;
  // Hashed, so that the lengths are the same.
  return ::CRYPTO_memcmp(sha256(given).data(), sha256(expected).data(), sizeof(Sha256::Sum)) == 0;
}

}  // namespace drover
