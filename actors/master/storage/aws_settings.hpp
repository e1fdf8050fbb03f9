// What the AWS_ variables say about reaching a bucket.
#pragma once

#include <string>

namespace drover {

struct AwsSettings {
  /// Throws Error if there are no credentials, or the endpoint is no URL.
  static const AwsSettings& from_environment();
  /// From all that this process starts later. No other thread may be running.
  static void hide_credentials();
  /// With no slash at its end.
  std::string url_of(const std::string& bucket) const;

  std::string endpoint;  ///< Empty for Amazon's own.
  std::string region;
  std::string key_id;
  std::string secret;
  std::string session_token;
  std::string authorities;  ///< A file of certificates. Usually empty.
};

}  // namespace drover
