// The part of the model that shows builds.
#include <fmt/core.h>

#include <set>
#include <utility>

#include "tools/jenkins/artifacts.hpp"
#include "tools/jenkins/model.hpp"
#include "tools/jenkins/parameters.hpp"
#include "tools/jenkins/test_report.hpp"

namespace drover::jenkins {
namespace {

constexpr std::size_t builds_to_estimate_from = 3;

/// Reads the rest of a build when that is first needed.
class LazyBuild {
 public:
  LazyBuild(const Farm& farm, BuildRecord outline) : farm_(farm), record_(std::move(outline)) {}

  const BuildRecord& with_steps() {
    if (!std::exchange(is_whole_, true)) {
      record_ = whole(farm_, record_);
    }
    return record_;
  }
  const BuildRecord& with_attempts() { return record_.stages.empty() ? with_steps() : record_; }

 private:
  const Farm& farm_;
  BuildRecord record_;
  bool is_whole_ = false;
};

Object cause_of(const Cause& cause) {
  Object object{"hudson.model.Cause", {{"shortDescription", "Started by " + cause.text()}}};
  if (cause.kind == Cause::Kind::upstream) {
    object.brief.insert(object.brief.end(),
                        {{"upstreamProject", cause.build.job},
                         {"upstreamBuild", cause.build.number},
                         {"upstreamUrl", "job/" + percent_encode(cause.build.job) + "/"}});
  } else if (!cause.user.empty()) {
    object.brief.insert(object.brief.end(), {{"userId", cause.user}, {"userName", cause.user}});
  }
  return object;
}

std::int64_t duration_of(const BuildRecord& build) {
  return build.started_at && build.finished_at ? (*build.finished_at - *build.started_at).count()
                                               : 0;
}

/// The git steps that have ended. Where stages check out the same, only the first counts.
std::vector<const StepRecord*> checkouts_of(const BuildRecord& build) {
  std::vector<const StepRecord*> checkouts;
  std::set<std::pair<std::string, std::string>> seen;
  for (const AttemptRecord* attempt : build.latest_attempts()) {
    for (const StepRecord& step : attempt->steps) {
      if (!step.commit.empty() &&
          (!build.has_stages || seen.emplace(step.commit, step.branch).second)) {
        checkouts.push_back(&step);
      }
    }
  }
  return checkouts;
}

Object git_action(const StepRecord& step) {
  const Object branch{"", {{"SHA1", step.commit}, {"name", step.branch}}};
  const Object revision{"", {{"SHA1", step.commit}, {"branch", List{branch}}}};
  return {"hudson.plugins.git.util.BuildData", {{"lastBuiltRevision", revision}}};
}

/// Clients look for a commit only if its kind is git. Jenkins lists the oldest change first.
Object change_set(const BuildRecord& build) {
  List items;
  for (const Change& change : build.revision ? build.revision->changes : std::vector<Change>()) {
    items.insert(items.begin(), Object{"hudson.plugins.git.GitChangeSet",
                                       {{"commitId", change.commit},
                                        {"id", change.commit},
                                        {"msg", change.subject},
                                        {"author", Object{"", {{"fullName", change.author}}}}}});
  }
  return {"", {{"items", items}, {"kind", checkouts_of(build).empty() ? Value() : Value("git")}}};
}

}  // namespace

Object Model::build(const BuildRecord& record) const {
  const BuildName& name = record.name;
  const bool is_building = record.state != BuildState::finished;
  const auto lazy = std::make_shared<LazyBuild>(farm_, record);
  return {record.has_stages ? "org.jenkinsci.plugins.workflow.job.WorkflowRun"
                            : "hudson.model.FreeStyleBuild",
          {{"number", name.number}, {"url", build_url(name)}},
          {{"id", std::to_string(name.number)},
           {"displayName", fmt::format("#{}", name.number)},
           {"fullDisplayName", fmt::format("{} #{}", name.job, name.number)},
           {"description", text_or_null(record.outcome ? record.outcome->why : "")},
           {"queueId", to_number(record.id)},
           {"building", is_building},
           {"inProgress", is_building},
           {"result", text_or_null(result_name(record))},
           {"timestamp", milliseconds(record.started_at.value_or(record.queued_at))},
           {"duration", duration_of(record)},
           {"estimatedDuration", [this, name] { return estimate(name.job); }},
           {"builtOn", [lazy] { return lazy->with_attempts().agent(); }},
           {"keepLog", record.is_pinned},
           {"culprits", List()},
           {"changeSet", [lazy] { return change_set(lazy->with_steps()); }},
           {"actions", [this, lazy] { return actions(lazy->with_steps()); }},
           {"artifacts", [this, lazy] { return artifacts_of(farm_, lazy->with_attempts()); }}}};
}

List Model::actions(const BuildRecord& record) const {
  List list = parameter_values(record.parameters);
  const Object cause = cause_of(record.cause);
  list.emplace_back(Object{"hudson.model.CauseAction", {{"causes", List{cause}}}});
  for (const StepRecord* step : checkouts_of(record)) {
    list.emplace_back(git_action(*step));
  }
  if (auto tests = test_action(farm_, record)) {
    list.emplace_back(std::move(*tests));
  }
  return list;
}

/// The mean of the latest builds that ran to their end, or -1.
std::int64_t Model::estimate(const std::string& job) const {
  std::int64_t total = 0;
  std::int64_t count = 0;
  for (const BuildRecord& build : farm_.builds(
           {.job = job, .state = BuildState::finished, .limit = builds_to_estimate_from})) {
    if (is_completed(build) && result_name(build) != "ABORTED") {
      total += duration_of(build);
      ++count;
    }
  }
  return count > 0 ? total / count : -1;
}

}  // namespace drover::jenkins
