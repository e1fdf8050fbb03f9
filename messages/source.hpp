// What a job file says about the world outside: its repository, and whom to tell of its results.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/ids.hpp"
#include "messages/names.hpp"

namespace drover {

/// Forgejo counts as Gitea.
enum class ForgeKind : std::uint8_t { github, gitlab, gitea };
constexpr auto names(ForgeKind) {
  return std::to_array<std::string_view>({"github", "gitlab", "gitea"});
}

struct Forge {
  ForgeKind kind = ForgeKind::github;
  std::string api;         ///< A URL, with no slash at its end.
  std::string repository;  ///< As "shop/service".
  // The names of secrets, or empty.
  std::string token;
  std::string webhook_secret;

  bool operator==(const Forge&) const = default;
};

/// Globs for the names of branches or tags, in which * also matches a slash.
using RefGlobs = std::vector<std::string>;

bool matches_any(const RefGlobs& globs, const std::string& name);

struct Source {
  std::string url;
  std::string credentials;  ///< The name of a secret, or empty.
  RefGlobs branches{"*"};
  RefGlobs tags;
  bool pull_requests = false;
  bool merge = false;  ///< A pull request is built as merged into its target.
  Duration poll = std::chrono::minutes(5);
  std::string file;  ///< Has the steps or stages, in each commit. Usually empty.
  RefGlobs trusted{"*"};
  std::vector<std::string> locks;  ///< Those that the file may use.
  bool cancel_running = false;
  std::uint32_t depth = 0;
  bool submodules = false;
  std::optional<Forge> forge;

  bool operator==(const Source&) const = default;
};

/// A build's results come first, in their own order.
enum class Occasion : std::uint8_t {
  success,
  failure,
  cancelled,
  timeout,
  lost,
  unstable,
  fixed,
  always
};
constexpr auto names(Occasion) {
  return std::to_array<std::string_view>(
      {"success", "failure", "cancelled", "timeout", "lost", "unstable", "fixed", "always"});
}

/// Either a mail or a POST.
struct Notification {
  std::vector<Occasion> on{Occasion::failure, Occasion::unstable, Occasion::fixed};
  RefGlobs branches;  ///< Empty for every build.
  std::vector<std::string> email;
  bool authors = false;  ///< The mail also goes to those of the commits since the last success.
  std::string url;
  std::string url_secret;

  bool is_mail() const { return authors || !email.empty(); }
  bool operator==(const Notification&) const = default;
};

/// A job whose successes start another.
struct After {
  std::string job;
  RefGlobs branches;    ///< Empty for any trusted ref, and for builds that have none.
  bool inputs = false;  ///< The new build gets that one's artifacts.

  bool operator==(const After&) const = default;
};

}  // namespace drover
