// Checks that a webhook comes from someone who knows the job's `webhook_secret`.
#pragma once

#include "actors/platform/hash.hpp"
#include "messages/source.hpp"

namespace drover {

class Signature {
 public:
  Signature(ForgeKind kind, std::string secret)
      : kind_(kind), secret_(std::move(secret)), sum_(secret_) {}

  /// The header in which this kind of forge sends it.
  const char* header() const;

  /// Takes the body, as it was sent.
  void add(std::string_view bytes) { sum_.add(bytes); }

  /// Once only. Its time tells nothing of how close `given` was.
  bool matches(const std::string& given);

 private:
  ForgeKind kind_;
  std::string secret_;
  HmacSha256 sum_;
};

}  // namespace drover
