#include "actors/master/storage/label.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/node/tls/certificates.hpp"
#include "messages/result.hpp"

namespace drover {

constexpr auto key = "format";
constexpr auto moving = " moving";

Label::Label(const fs::path& home) {
  const auto pem = read_file_if_exists(home / "authority.pem");
  text_ += pem ? fingerprint_of(Authority::load(*pem).certificate()).hex() : "none";
}

void Label::require_room(Bucket& bucket) const {
  std::string token;
  // A console makes an empty object for each folder.
  if (std::ranges::all_of(bucket.list_page("", token), [](const BucketObject& object) {
        return object.key.empty() || object.key.ends_with('/');
      })) {
    return;
  }
  if (const std::string found = bucket.peek(key).value_or("");
      !found.starts_with(text_) || !found.ends_with(moving)) {
    throw Error(Error::Kind::conflict,
                bucket.name() + " is not empty; give the farm a prefix of its own");
  }
}

void Label::begin_move(Bucket& bucket) const { bucket.put(key, {.ending = text_ + moving}); }

void Label::check(Bucket& bucket) const {
  if (const auto found = bucket.peek(key); found == text_ + moving) {
    bucket.put(key, {.ending = text_});
  } else if (found != text_) {
    throw Error(Error::Kind::conflict,
                fmt::format("the bucket {} doesn't hold this farm's files, or a newer drover has "
                            "laid them out; check AWS_ENDPOINT_URL",
                            bucket.name()));
  }
}

}  // namespace drover
