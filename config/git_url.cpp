#include "config/git_url.hpp"

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>

#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t name_length = 40;

struct Parts {
  std::string scheme;
  std::string authority;
  std::string path;
};

/// git's own rule: without "://", a colon before any slash ends the host of an SSH address.
Parts parts_of(const std::string& url) {
  if (const auto end = url.find("://"); end != std::string::npos) {
    const auto path = std::min(url.find('/', end + 3), url.size());
    return {url.substr(0, end), url.substr(end + 3, path - end - 3), url.substr(path)};
  }
  if (const auto colon = url.find(':'); colon < url.find('/') && url[colon + 1] != ':') {
    return {"ssh", url.substr(0, colon), url.substr(colon + 1)};
  }
  return {url.starts_with('/') ? "file" : "", "", url};
}

}  // namespace

GitUrl GitUrl::parse(const std::string& url) {
  if (url.size() > limits::url_bytes) {
    refuse("a URL may have " + std::to_string(limits::url_bytes) + " bytes at most");
  }
  auto [scheme, authority, path] = parts_of(url);
  const bool is_web = scheme == "http" || scheme == "https";
  if (!(is_web || scheme == "ssh" || scheme == "git" || scheme == "file") || url.starts_with('-') ||
      !wording::is_printable(url)) {
    refuse("name a repository as git does: https://HOST/PATH, USER@HOST:PATH, or an absolute path");
  }
  if (url.find("${") != std::string::npos) {
    refuse("no variable works here, since the master watches one repository for the job");
  }
  if (const auto at = authority.rfind('@'); at != std::string::npos) {
    if (authority.find(':') < at) {
      refuse(R"(take the password out of the URL, and name a secret as "credentials")");
    }
    authority.erase(0, at + 1);
  }
  boost::trim_if(path, [](char letter) { return letter == '/'; });
  for (const std::string_view ending : {".git", "/"}) {
    path.erase(path.size() - (path.ends_with(ending) ? ending.size() : 0));
  }
  return {scheme == "file" ? ""
          : is_web         ? scheme + "://" + authority
                           : "https://" + authority.substr(0, authority.rfind(':')),
          path};
}

std::string GitUrl::name() const {
  std::string name = path.substr(path.rfind('/') + 1, name_length);
  std::ranges::replace_if(
      name, [](unsigned char letter) { return std::isalnum(letter) == 0 && letter != '_'; }, '-');
  boost::trim_if(name, [](char letter) { return letter == '-'; });
  return name.empty() ? "repository" : name;
}

std::string site_of(const std::string& url) {
  const Parts parts = parts_of(url.substr(0, url.find_first_of("?#")));
  return parts.scheme + "://" + parts.authority.substr(parts.authority.rfind('@') + 1);
}

std::string GitUrl::api_of(ForgeKind kind) const {
  if (kind == ForgeKind::github) {
    return site == "https://github.com" ? "https://api.github.com" : site + "/api/v3";
  }
  return site + (kind == ForgeKind::gitlab ? "/api/v4" : "/api/v1");
}

}  // namespace drover
