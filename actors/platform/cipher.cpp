#include "actors/platform/cipher.hpp"

#include <openssl/evp.h>
#include <openssl/rand.h>

#include <stdexcept>

namespace drover {
namespace {

constexpr char version = 1;
constexpr int nonce_size = 12;
constexpr int tag_size = 16;

unsigned char* bytes_of(std::string& text) { return reinterpret_cast<unsigned char*>(text.data()); }

/// Turns `text` into its counterpart. Encrypting sets the tag, and decrypting checks it.
bool transform(bool encrypts, const CipherKey& key, std::string nonce, std::string purpose,
               std::string& text, std::string& tag) {
  const std::unique_ptr<EVP_CIPHER_CTX, void (*)(EVP_CIPHER_CTX*)> owner(EVP_CIPHER_CTX_new(),
                                                                         EVP_CIPHER_CTX_free);
  EVP_CIPHER_CTX* cipher = owner.get();
  int size = 0;
  const auto feed = [&](unsigned char* output, std::string& input) {
    return EVP_CipherUpdate(cipher, output, &size, bytes_of(input), static_cast<int>(input.size()));
  };
  const auto move_tag = [&](int way) {
    return EVP_CIPHER_CTX_ctrl(cipher, way, tag_size, tag.data()) == 1;
  };
  return cipher != nullptr &&
         EVP_CipherInit(cipher, EVP_aes_256_gcm(), key.data(), bytes_of(nonce), encrypts) == 1 &&
         feed(nullptr, purpose) == 1 && feed(bytes_of(text), text) == 1 &&
         (encrypts || move_tag(EVP_CTRL_GCM_SET_TAG)) &&
         EVP_CipherFinal_ex(cipher, bytes_of(text), &size) == 1 &&
         (!encrypts || move_tag(EVP_CTRL_GCM_GET_TAG));
}

}  // namespace

std::string seal(const CipherKey& key, std::string_view purpose, std::string_view text) {
  std::string nonce(nonce_size, '\0');
  std::string body(text);
  std::string tag(tag_size, '\0');
  if (RAND_bytes(bytes_of(nonce), nonce_size) != 1 ||
      !transform(true, key, nonce, std::string(purpose), body, tag)) {
    throw std::runtime_error("OpenSSL cannot encrypt with AES-256-GCM");
  }
  return version + nonce + body + tag;
}

std::optional<std::string> unseal(const CipherKey& key, std::string_view purpose,
                                  std::string_view sealed) {
  constexpr std::size_t framing = 1 + nonce_size + tag_size;
  if (sealed.size() < framing || sealed.front() != version) {
    return std::nullopt;
  }
  std::string body(sealed.substr(1 + nonce_size, sealed.size() - framing));
  std::string tag(sealed.substr(sealed.size() - tag_size));
  const std::string nonce(sealed.substr(1, nonce_size));
  return transform(false, key, nonce, std::string(purpose), body, tag) ? std::optional(body)
                                                                       : std::nullopt;
}

}  // namespace drover
