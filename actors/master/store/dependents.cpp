#include "actors/master/store/dependents.hpp"

#include <algorithm>

#include "actors/master/store/launch.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/source_table.hpp"
#include "actors/master/store/tables/trigger_table.hpp"
#include "actors/master/store/team_rules.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/git_url.hpp"

namespace drover {
namespace {

/// Past this many waiting builds of a job, successes upstream add no more.
constexpr std::size_t backlog_limit = 1000;

/// The new build may have secrets, so by default it follows only a ref that may have them too.
bool is_set_off(const After& after, const BuildRecord& success) {
  const Revision* revision = success.revision.get();
  return after.job == success.name.job &&
         (after.branches.empty() ? revision == nullptr || revision->is_trusted
                                 : matches_any(after.branches, branch_in(success.ref())));
}

std::shared_ptr<const Upstream> upstream_of(Sql& sql, const BuildRecord& success,
                                            bool with_inputs) {
  auto upstream = std::make_shared<Upstream>(
      Upstream{success.key(), success.revision ? success.revision->commit : ""});
  if (!with_inputs) {
    return upstream;
  }
  std::map<std::string, AttemptRecord> last_of_stage;
  for (AttemptRecord& attempt : attempts_of(sql, success.id)) {
    last_of_stage[attempt.stage] = attempt;
  }
  for (const auto& [stage, attempt] : last_of_stage) {
    if (const AttemptName maker = attempt.name_in(success.name); attempt.artifact_digest) {
      upstream->inputs.emplace_back(
          Input{maker.text(), *attempt.artifact_digest, attempt.artifact_bytes}, maker);
    }
  }
  return upstream;
}

bool is_from(Sql& sql, const BuildRecord& build, const Source& source) {
  return build.revision &&
         GitUrl::parse(graph_of(sql, build.definition)->job().source.value().url) ==
             GitUrl::parse(source.url);
}

}  // namespace

bool queue_dependents(Sql& sql, const BuildRecord& success, LogPolicy default_policy) {
  const auto dependents = dependents_of(sql, success.name.job);
  for (const std::string& name : dependents) {
    const Job job = get_job(sql, name).job;
    const auto after = std::ranges::find_if(
        job.triggers.after, [&](const After& one) { return is_set_off(one, success); });
    if (after == job.triggers.after.end() || !may_follow(sql, job, after->job)) {
      continue;
    }
    if (count_queued(sql, name) + count_due_builds(sql, name) >= backlog_limit) {
      report_warning("{} starts no build of {}, which has {} queued already", success.name.text(),
                     name, backlog_limit);
      continue;
    }
    DueBuild due{.cause = {.kind = Cause::Kind::upstream, .build = success.name},
                 .upstream = upstream_of(sql, success, after->inputs)};
    if (!job.source) {
      DraftBuild draft = draft_build(sql, job, due.cause);
      draft.build.upstream = due.upstream;
      launch(sql, std::move(draft), default_policy);
      continue;
    }
    if (is_from(sql, success, *job.source)) {  // What has passed is what goes on.
      due.ref = success.revision->ref;
      due.commit = success.revision->commit;
    }
    add_due_build(sql, name, due);
  }
  return !dependents.empty();
}

}  // namespace drover
