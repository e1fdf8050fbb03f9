// How people sign in to a master, with OpenID Connect. docs/sign-in.md explains each setting.
#pragma once

#include <boost/filesystem/path.hpp>
#include <map>

#include "messages/ids.hpp"
#include "messages/team.hpp"

namespace drover {

/// What the members of each group may do. The group "*" has everybody whom the provider admits.
class GroupRights {
 public:
  /// GROUP=ROLE or GROUP=ROLE:TEAM, with commas between. Throws Error.
  static GroupRights parse(const std::string& text);
  std::string text() const;

  std::set<Right> of(std::set<std::string> groups) const;

 private:
  std::multimap<std::string, Right> rights_;
};

struct SignInSettings {
  std::string issuer;  ///< Empty if there are only tokens.
  std::string client;
  boost::filesystem::path secret_file;  ///< Empty for a public client.
  std::string scopes = "openid email profile";
  std::string name_claim = "email";
  std::string groups_claim = "groups";
  GroupRights groups;
  Duration session = std::chrono::hours(12);
};

/// Throws Error unless it is https://, or http:// on loopback.
void check_provider_url(const std::string& url);

}  // namespace drover
