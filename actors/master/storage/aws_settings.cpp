#include "actors/master/storage/aws_settings.hpp"

#include <boost/algorithm/string/trim.hpp>
#include <cstdlib>

#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// The first that is set. One that came from a file may end in a line break.
std::string variable(std::initializer_list<const char*> names, const std::string& fallback = "") {
  for (const char* name : names) {
    const char* given = std::getenv(name);
    std::string value = boost::trim_copy(std::string(given == nullptr ? "" : given));
    if (!wording::is_printable(value)) {
      throw Error(Error::Kind::invalid, std::string(name) + " must be one line of text");
    }
    if (!value.empty()) {
      return value;
    }
  }
  return fallback;
}

AwsSettings read_settings() {
  AwsSettings aws{variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"}),
                  variable({"AWS_REGION", "AWS_DEFAULT_REGION"}, "us-east-1"),
                  variable({"AWS_ACCESS_KEY_ID"}),
                  variable({"AWS_SECRET_ACCESS_KEY"}),
                  variable({"AWS_SESSION_TOKEN"}),
                  variable({"AWS_CA_BUNDLE"})};
  if (aws.key_id.empty() || aws.secret.empty()) {
    throw Error(Error::Kind::invalid,
                "a bucket needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY; profiles and a "
                "machine's role are not read");
  }
  aws.endpoint.erase(aws.endpoint.find_last_not_of('/') + 1);
  if (!aws.endpoint.empty() && !aws.endpoint.starts_with("https://") &&
      !aws.endpoint.starts_with("http://")) {
    throw Error(Error::Kind::invalid, "AWS_ENDPOINT_URL must begin with https:// or http://");
  }
  return aws;
}

}  // namespace

const AwsSettings& AwsSettings::from_environment() {
  static const AwsSettings settings = read_settings();
  return settings;
}

void AwsSettings::hide_credentials() {
  from_environment();
  for (const char* name : {"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"}) {
    ::unsetenv(name);
  }
}

std::string AwsSettings::url_of(const std::string& bucket) const {
  if (!endpoint.empty()) {
    return endpoint + "/" + bucket;
  }
  // Amazon's certificate covers no host name with a dot in the bucket's part.
  const std::string host = "s3." + region + ".amazonaws.com";
  return bucket.find('.') == std::string::npos ? "https://" + bucket + "." + host
                                               : "https://" + host + "/" + bucket;
}

}  // namespace drover
