// `drover jobs init`: a first job file for a repository.
#include <fmt/format.h>

#include <boost/filesystem/operations.hpp>

#include <nlohmann/json.hpp>
#include "actors/platform/file.hpp"
#include "config/git_url.hpp"
#include "config/jobs/job_file.hpp"
#include "messages/build_json.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {
namespace {

constexpr auto layout = R"(name: {name}
source:
  url: {url}
  # credentials: GIT_TOKEN      # a secret with a token, USER:PASSWORD or a private key
  branches: ["*"]
  # tags: ["v*"]
  # pull_requests: true
  # trusted: [main]             # only these get secrets
  # file: .drover.yaml          # take the steps from each commit, and leave them out here
{forge}# notify:
#   - {{on: [failure, fixed], email: [team@example.org], authors: true}}
steps:
  - sh: git log -1              # each build starts in a checkout; put your commands here
)";

std::string forge_lines(const GitUrl& url) {
  const auto is_on = [&](const char* host) { return url.site.find(host) != std::string::npos; };
  return url.site.empty()
             ? ""
             : fmt::format(
                   "  # forge: {{kind: {}, token: FORGE_TOKEN, webhook_secret: HOOK_SECRET}}\n",
                   is_on("github")   ? "github"
                   : is_on("gitlab") ? "gitlab"
                                     : "gitea");
}

}  // namespace

int start_job_file(const Arguments& arguments) {
  const std::string& given = arguments.at("URL");
  const std::string url = fs::is_directory(given) ? fs::canonical(given).string() : given;
  const GitUrl parsed = GitUrl::parse(url);
  const std::string file = parsed.name() + ".yaml";
  const std::string text =
      fmt::format(layout, fmt::arg("name", to_text(parsed.name())), fmt::arg("url", to_text(url)),
                  fmt::arg("forge", forge_lines(parsed)));
  parse_job_file(text, file);
  if (fs::exists(fs::symlink_status(file))) {
    throw Error(Error::Kind::conflict, file + " is there already; move it away first");
  }
  File(file, O_WRONLY | O_CREAT | O_EXCL).write(text);
  print(file + "\n");
  say(fmt::format("put your steps in it; `drover jobs add {}` then builds every push", file));
  return 0;
}

}  // namespace drover::cli
