#include "config/jobs/source_schema.hpp"

#include <fmt/format.h>

#include "config/git_url.hpp"
#include "config/jobs/value_shapes.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace shapes;
using enum Presence;

Shape<std::string> secret() { return text(check_name_of_secret); }

Shape<RefGlobs> ref_globs() {
  const auto glob = text([](const std::string& value) {
    check_title("a glob", value);
    if (value.starts_with("refs/") || value.starts_with("*/main") ||
        value.starts_with("*/master")) {
      refuse(R"(give the name alone, as in "main" or "release/*")");
    }
  });
  return one_or_many(glob, limits::ref_globs);
}

void check_web_url(const std::string& url) {
  if (!(url.starts_with("http://") || url.starts_with("https://")) ||
      url.size() > limits::url_bytes || !wording::is_printable(url) ||
      url.find(' ') != std::string::npos) {
    refuse(fmt::format("expected a URL with http:// or https://, no spaces, and at most {} bytes",
                       limits::url_bytes));
  }
}

Shape<Forge> forge() {
  // clang-format off
  return object<Forge>({
    {"kind", &Forge::kind, choice<ForgeKind>(), required, "For Forgejo, say gitea."},
    {"api", &Forge::api, text(check_web_url), defaulted,
     "The URL of its API. By default, the usual one on the repository's host."},
    {"repository", &Forge::repository, title("a repository's name"), defaulted,
     "Its name there, such as shop/service. By default, the path of the repository's URL."},
    {"token", &Forge::token, secret(), optional,
     "The secret with which the master lists pull requests and sets statuses."},
    {"webhook_secret", &Forge::webhook_secret, secret(), optional,
     "The secret with which the forge signs its webhooks."}});
  // clang-format on
}

void complete_forge(const Field& field, Source& source) {
  Forge& forge = *source.forge;
  const GitUrl url = GitUrl::parse(source.url);
  if (url.site.empty() && (forge.api.empty() || forge.repository.empty())) {
    field.refuse(R"(the repository's URL has no host, so give "api" and "repository")");
  }
  forge.api = forge.api.empty() ? url.api_of(forge.kind) : forge.api;
  forge.api.erase(forge.api.find_last_not_of('/') + 1);
  forge.repository = forge.repository.empty() ? url.path : forge.repository;
}

void complete(const Field& field, Source& source) {
  if (source.poll < limits::shortest_poll) {
    field.require("poll").refuse("it must be at least 1s");
  }
  if (source.merge && source.depth > 0) {
    field.require("merge").refuse(R"(a merge needs the whole history, so leave "depth" out)");
  }
  if (source.forge) {
    complete_forge(field.require("forge"), source);
  }
}

void check_file(const std::string& path) {
  if (path.empty() || path.starts_with('/') || !wording::is_printable(path) ||
      path.size() > limits::path_bytes || ("/" + path).find("/../") != std::string::npos) {
    refuse(R"(give a path inside the repository, such as ".drover.yaml")");
  }
}

Shape<std::string> path_in_repository() {
  return text(check_file).checked([](const Field&, std::string& path) {
    path.erase(0, path.starts_with("./") ? 2 : 0);
  });
}

void check_notification(const Field& field, const Notification& notification) {
  const std::array ways{notification.is_mail(), !notification.url.empty(),
                        !notification.url_secret.empty()};
  if (std::ranges::count(ways, true) != 1) {
    field.refuse(R"(give one of "email" (or "authors"), "url" and "url_secret")");
  }
}

}  // namespace

Shape<Source> source_shape() {
  // clang-format off
  return object<Source>({
    {"url", &Source::url, text([](const std::string& url) { GitUrl::parse(url); }), required,
     "The repository, as the master and the agents reach it."},
    {"credentials", &Source::credentials, secret(), optional,
     "The secret that gives access. Only the master and the checkout get it."},
    {"branches", &Source::branches, ref_globs(), defaulted,
     "Globs for the branches whose new heads are built. By default, all."},
    {"tags", &Source::tags, ref_globs(), defaulted,
     "Globs for the new tags that are built. By default, none."},
    {"pull_requests", &Source::pull_requests, boolean(), defaulted, "Build pull requests."},
    {"merge", &Source::merge, boolean(), defaulted, "Build a pull request as merged into its target."},
    {"poll", &Source::poll, duration(), defaulted,
     "How often the master looks without a webhook. By default, 5m."},
    {"file", &Source::file, path_in_repository(), optional,
     "A job file in each commit, which has the steps or stages."},
    {"trusted", &Source::trusted, ref_globs(), defaulted,
     "Globs for the branches and tags that may have secrets. By default, all."},
    {"locks", &Source::locks, one_or_many(title("a lock"), limits::ref_globs), optional,
     "The locks that the stages in that file may take."},
    {"cancel_running", &Source::cancel_running, boolean(), defaulted,
     "A newer push also cancels a running build of its ref."},
    {"depth", &Source::depth, integer(0), defaulted, "How many commits to check out. 0 gives all."},
    {"submodules", &Source::submodules, boolean(), defaulted, "Check the submodules out too."},
    {"forge", &Source::forge, maybe(forge()), optional,
     "The service that has its pull requests, sends webhooks and shows statuses."}}).checked(complete);
  // clang-format on
}

Shape<std::vector<Notification>> notify_shape() {
  // clang-format off
  const auto one = object<Notification>({
    {"on", &Notification::on, one_or_many(choice<Occasion>(), names(Occasion{}).size()), defaulted,
     "Results, fixed or always. A failure includes timeout and lost. By default, failure, unstable and fixed."},
    {"branches", &Notification::branches, ref_globs(), optional, "Only for builds of these branches."},
    {"email", &Notification::email, one_or_many(text(check_mail_address), limits::recipients), optional,
     "Addresses that get a mail."},
    {"authors", &Notification::authors, boolean(), optional,
     "Mail the authors of the commits since the last success."},
    {"url", &Notification::url, text(check_web_url), optional, "Gets a POST of JSON."},
    {"url_secret", &Notification::url_secret, secret(), optional, "A secret that holds such a URL."}});
  // clang-format on
  return one_or_many(one.checked(check_notification), limits::notifications);
}

Shape<std::vector<After>> after_shape() {
  const auto name = name_of_a("job");
  // clang-format off
  const auto full = object<After>({
    {"job", &After::job, name, required, "Its name."},
    {"branches", &After::branches, ref_globs(), optional, "Only its builds of these branches."},
    {"inputs", &After::inputs, boolean(), optional, "Put that build's artifacts in the workspace."}});
  // clang-format on
  const Shape<After> one{
      [=](const Field& field) {
        return field.is_object() ? full.read(field) : After{name.read(field)};
      },
      full.schema.with(name.schema).with(R"("type": ["string", "number", "object"])"),
      [=](const After& after) {
        return after == After{after.job} ? Json(after.job) : full.write(after);
      }};
  return one_or_many(one, limits::upstream_jobs);
}

void check_source(const Field& root, const Job& job) {
  const auto is_by_commit = [](const Notification& one) {
    return one.authors || !one.branches.empty();
  };
  if (!job.source && std::ranges::any_of(job.notify, is_by_commit)) {
    root.require("notify").refuse(R"("authors" and "branches" need the job to have a "source")");
  }
  const auto of_steps = job.all(&Work::secrets);
  for (const std::string& name : job.secrets_of_master()) {
    if (std::ranges::count(of_steps, name) > 0) {
      root.refuse(fmt::format(
          R"(the secret {} is named in "source" or "notify", so no step may have it; give the )"
          "steps a secret of their own",
          name));
    }
  }
}

}  // namespace drover
