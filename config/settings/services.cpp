#include "config/settings/services.hpp"

#include <regex>

#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

BucketUrl BucketUrl::parse(std::string_view text) {
  constexpr std::size_t length_limit = 512;
  static const std::regex form(R"(s3://([\w][\w.-]*)((/[\w=+@-][\w.=+@-]*)*)/?)");
  std::cmatch parts;
  if (text.size() > length_limit || !std::regex_match(text.begin(), text.end(), parts, form)) {
    throw Error(Error::Kind::invalid, wording::quote(text) +
                                          " is not a bucket's URL; write s3://BUCKET/PREFIX, in at "
                                          "most 512 letters, digits and ._-=+@");
  }
  return {parts[1], parts[2].length() == 0 ? "" : parts.str(2).substr(1) + "/"};
}

std::string BucketUrl::text() const {
  const std::string whole = "s3://" + bucket + "/" + prefix;
  return whole.substr(0, whole.size() - 1);
}

void check_database_url(const std::string& url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) {
    throw Error(Error::Kind::invalid, "write it as in postgresql://USER@HOST/DATABASE");
  }
}

void check_services(const Services& services) {
  if (!services.database.empty() && (services.storage.empty() || services.key_file.empty())) {
    throw Error(Error::Kind::invalid,
                "--database needs --storage and --key-file, since another master must find the "
                "logs and open the secrets");
  }
}

}  // namespace drover
