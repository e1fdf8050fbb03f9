#include "actors/node/tls/token.hpp"

#include "actors/platform/hash.hpp"

namespace drover {
namespace {

// drover_FINGERPRINT_SECRET is one word to a double click, a shell and a URL alike.
constexpr std::string_view prefix = "drover_";
constexpr std::size_t secret_bytes = 16;

}  // namespace

std::string make_token(const Digest& authority) {
  return std::string(prefix) + authority.hex() + "_" + random_hex(secret_bytes);
}

std::optional<Digest> authority_pinned_by(std::string_view token) {
  if (!token.starts_with(prefix)) {
    return std::nullopt;
  }
  token.remove_prefix(prefix.size());
  const auto divide = token.find('_');
  if (divide == std::string_view::npos) {
    return std::nullopt;
  }
  const std::string_view secret = token.substr(divide + 1);
  if (secret.size() != 2 * secret_bytes ||
      secret.find_first_not_of("0123456789abcdef") != std::string_view::npos) {
    return std::nullopt;
  }
  return Digest::from_hex(token.substr(0, divide));
}

}  // namespace drover
