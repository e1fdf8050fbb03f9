#include "actors/master/forges/forge_api.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>

#include "config/wording.hpp"
#include "messages/build_json.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using nlohmann::json;

constexpr int page_limit = 100;
constexpr std::size_t description_bytes = 140;

PullRequests::value_type read_pull_request(const json& item) {
  // A fork that has been deleted is null.
  const auto owner = [&](const char* side) {
    const json& repository = item.at(side).at("repo");
    return repository.is_null() ? json() : repository.at("id");
  };
  return {fmt::format("refs/pull/{}/head", item.at("number").get<std::uint64_t>()),
          {item.at("head").at("ref"), item.at("base").at("ref"), owner("head") != owner("base")}};
}

PullRequests::value_type read_merge_request(const json& item) {
  return {fmt::format("refs/merge-requests/{}/head", item.at("iid").get<std::uint64_t>()),
          {item.at("source_branch"), item.at("target_branch"),
           item.at("source_project_id") != item.at("target_project_id")}};
}

const char* state_of(ForgeKind kind, std::optional<BuildResult> result) {
  const bool is_gitlab = kind == ForgeKind::gitlab;
  if (!result || result == BuildResult::success) {
    return result ? "success" : "pending";
  }
  if (result == BuildResult::cancelled) {
    return is_gitlab ? "canceled" : "error";
  }
  return is_gitlab ? "failed" : result == BuildResult::lost ? "error" : "failure";
}

/// Without it, GitLab takes any branch that has the commit, and refuses if none does.
std::string gitlab_ref_of(const Revision& revision) {
  if (!revision.pull_request) {
    return short_name_of(revision.ref);
  }
  return revision.is_from_fork() ? revision.ref : revision.pull_request->branch;
}

/// GitHub refuses a long one, and any character past U+FFFF.
std::string fit_description(const std::string& description) {
  std::string text = wording::escape(description);
  const auto is_wide = [](unsigned char byte) { return byte >= 0xF0; };
  for (auto at = text.begin();
       (at = std::find_if(text.begin(), text.end(), is_wide)) != text.end();) {
    text.replace(at, at + 4, "?");
  }
  return text.size() <= description_bytes
             ? text
             : std::string(wording::cut_text(text, description_bytes - 3)) + "...";
}

}  // namespace

PullRequests ForgeApi::open_pull_requests() {
  const bool is_gitlab = forge_.kind == ForgeKind::gitlab;
  // Oldest first, so that a new one shifts no page.
  const char* path = is_gitlab ? "merge_requests?state=opened&sort=asc&per_page=100"
                     : forge_.kind == ForgeKind::gitea
                         ? "pulls?state=open&sort=oldest&limit=50"
                         : "pulls?state=open&direction=asc&per_page=100";
  PullRequests open;
  for (int page = 1; page <= page_limit; ++page) {
    Curl::Reply reply = call(fmt::format("{}&page={}", path, page));
    if (reply.status != 200) {
      throw Error(Error::Kind::unavailable, reply.complaint());
    }
    if (reply.is_cut) {
      throw Error(Error::Kind::too_large, "a page of them has more than 16 MiB");
    }
    try {
      for (const json& item : json::parse(reply.body).get<json::array_t>()) {
        open.insert(is_gitlab ? read_merge_request(item) : read_pull_request(item));
      }
    } catch (const json::exception&) {
      throw Error(Error::Kind::invalid,
                  fmt::format(R"({} doesn't answer as {} would; check "api" and "kind")",
                              forge_.api, name_of(forge_.kind)));
    }
    if (reply.headers["link"].find(R"(rel="next")") == std::string::npos) {
      return open;
    }
  }
  throw Error(Error::Kind::too_large, fmt::format("they fill more than {} pages", page_limit));
}

Curl::Reply ForgeApi::set_status(const CommitStatus& status) {
  json body{{"state", state_of(forge_.kind, status.result)},
            {forge_.kind == ForgeKind::gitlab ? "name" : "context", status.context},
            {"description", fit_description(status.description)},
            {"target_url", status.link}};
  if (forge_.kind == ForgeKind::gitlab && status.revision.ref != status.revision.commit) {
    body["ref"] = gitlab_ref_of(status.revision);
  }
  return call("statuses/" + status.revision.commit, to_text(body));
}

Curl::Reply ForgeApi::call(const std::string& path, std::optional<std::string> json) {
  const std::string name = escape_path(forge_.repository);
  const std::string repository = forge_.kind == ForgeKind::gitlab
                                     ? "projects/" + boost::replace_all_copy(name, "/", "%2F")
                                     : "repos/" + name;
  return curl_.call(
      {fmt::format("{}/{}/{}", forge_.api, repository, path), token_, std::move(json)}, stop_);
}

}  // namespace drover
