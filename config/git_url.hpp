// The URL of a job's repository, in any of the ways in which git takes one.
#pragma once

#include <string>

#include "messages/source.hpp"

namespace drover {

struct GitUrl {
  std::string site;  ///< Where its web pages probably are, as https://HOST. Empty for a folder.
  std::string path;  ///< With no slash at either end, and no ".git".

  /// Throws an Error that doesn't repeat the URL, which may hold a password.
  static GitUrl parse(const std::string& url);

  /// The last part of the path, as far as it makes a valid name for a job.
  std::string name() const;
  std::string api_of(ForgeKind kind) const;

  bool operator==(const GitUrl&) const = default;
};

/// SCHEME://HOST of a web URL, without its user, password, path or query.
std::string site_of(const std::string& url);

}  // namespace drover
