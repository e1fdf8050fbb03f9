// Where a farm keeps its state and its files, if not in its master's home.
#pragma once

#include <boost/filesystem/path.hpp>
#include <string>

namespace drover {

struct BucketUrl {
  std::string bucket;
  std::string prefix;  ///< Empty, or ending in a slash.

  /// Throws Error unless the text is s3://BUCKET[/PREFIX].
  static BucketUrl parse(std::string_view text);
  std::string text() const;
};

struct Services {
  std::string database;  ///< For libpq. Empty for the home.
  std::string storage;   ///< A BucketUrl's text. Empty for the home.
  boost::filesystem::path key_file;

  bool operator==(const Services&) const = default;
};

/// Both throw Error. The first doesn't repeat the text, which may hold a password.
void check_database_url(const std::string& url);
void check_services(const Services& services);

}  // namespace drover
