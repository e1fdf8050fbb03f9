// What a watcher's findings do to a job's builds. A head is stored in the same change as its build,
// so a crash neither loses nor repeats one.
#include "actors/master/store/changes.hpp"
#include "actors/master/store/launch.hpp"
#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/source_table.hpp"

namespace drover::store {
namespace {

/// Only the builds of pushes, since someone has asked for each of the others.
void cancel_pushed(Sql& sql, const Job& job, const std::string& ref, const char* by,
                   QueueChanges& changes) {
  for (const std::uint64_t number :
       sql.all("SELECT number FROM (SELECT * FROM builds INDEXED BY queued_builds WHERE state = "
               "'queued' AND job = ?1 "
               "UNION ALL SELECT * FROM builds INDEXED BY running_builds WHERE state = 'running' "
               "AND job = ?1 AND ?3) "
               "WHERE ref = ?2 AND cause = 'push' AND cancelled_by = ''",
               {job.name, ref, job.source->cancel_running},
               [](Row& row) { return row.number<std::uint64_t>(); })) {
    changes.cancelled.push_back(cancel_build(sql, {job.name, number}, by));
  }
}

}  // namespace

QueueChanges TakeFindings::operator()(Sql& sql) const {
  const JobRecord record = get_job(sql, findings.job);
  const Job& job = record.job;
  QueueChanges changes;
  if (!record.enabled || current_definition(sql, job.name) != findings.definition) {
    return changes;  // That change has woken the watcher, which looks again.
  }
  const auto queue = [&](const DueBuild& call, const Prepared& prepared) {
    DraftBuild draft = draft_build(sql, job, call.cause, prepared);
    draft.build.upstream = call.upstream;
    changes.queued.push_back(launch(sql, std::move(draft), default_policy).queued.value());
  };
  for (const auto& [ref, commit, build] : findings.heads) {
    if (put_head(sql, job.name, ref, commit) && build) {
      cancel_pushed(sql, job, ref, by_newer_push, changes);
      queue({.cause = {Cause::Kind::push}}, *build);
    }
  }
  for (const std::string& ref : findings.gone_refs) {
    cancel_pushed(sql, job, ref, by_gone_ref, changes);
    mark_gone(sql, job.name, ref);
  }
  for (const auto& [due, prepared] : findings.due_builds) {
    if (take_due_build(sql, due.id)) {
      queue(due, prepared);
    }
  }
  note_old_refs_known(sql, job.name);
  return changes;
}

}  // namespace drover::store
