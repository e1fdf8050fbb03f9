#include "config/settings/sign_in_settings.hpp"

#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <regex>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

GroupRights GroupRights::parse(const std::string& text) {
  GroupRights parsed;
  std::vector<std::string> items;
  boost::split(items, text, [](char letter) { return letter == ','; });
  std::erase(items, "");
  for (const std::string& item : items) {
    const std::size_t sign = item.rfind('=');
    const std::string group = boost::trim_copy(item.substr(0, sign));
    const auto right = Right::from_text(boost::trim_copy(item.substr(sign + 1)));
    if (sign == std::string::npos || group.empty() || !right || right->role == Role::agent) {
      throw Error(Error::Kind::invalid,
                  wording::quote(item) +
                      " is not GROUP=ROLE or GROUP=ROLE:TEAM, with the role admin, user or viewer");
    }
    if (!right->team.empty()) {
      check_name("team", right->team);
    }
    parsed.rights_.emplace(group, *right);
  }
  return parsed;
}

std::string GroupRights::text() const {
  std::string text;
  for (const auto& [group, right] : rights_) {
    text += (text.empty() ? "" : ",") + group + "=" + right.text();
  }
  return text;
}

std::set<Right> GroupRights::of(std::set<std::string> groups) const {
  groups.insert("*");
  std::set<Right> found;
  for (const auto& [group, right] : rights_) {
    if (groups.contains(group)) {
      found.insert(right);
    }
  }
  return found;
}

void check_provider_url(const std::string& url) {
  static const std::regex form(
      R"((https://[^/@ ]+|http://(localhost|127\.0\.0\.1|\[::1\])(:[0-9]+)?)(/[!-~]*)?)");
  if (url.size() > limits::url_bytes || !std::regex_match(url, form)) {
    throw Error(Error::Kind::invalid,
                wording::quote(url) + " must begin with https://, unless it is on loopback");
  }
}

}  // namespace drover
