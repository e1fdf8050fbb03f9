// What a watcher's findings do to a job's builds. A head is stored in the same change as its build,
// so a crash neither loses nor repeats one.
#include "actors/master/store/changes.hpp"
#include "actors/master/store/job_table.hpp"
#include "actors/master/store/launch.hpp"
#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/source_table.hpp"

namespace drover::store {
namespace {

/// Only the builds of pushes, since someone has asked for each of the others.
void cancel_pushed(Sql& sql, const Job& job, const std::string& ref, const char* by,
                   Sighting& sighting) {
  for (const std::uint64_t number :
       sql.all("SELECT number FROM builds INDEXED BY builds_by_ref WHERE job = ? AND ref = ? AND "
               "cause = 'push' AND cancelled_by = '' AND "
               "(state = 'queued' OR state = 'running' AND ?)",
               {job.name, ref, job.source->cancel_running},
               [](Row& row) { return row.number<std::uint64_t>(); })) {
    sighting.cancelled.push_back(cancel_build(sql, {job.name, number}, by));
  }
}

}  // namespace

Sighting TakeFindings::operator()(Sql& sql) const {
  const JobRecord record = get_job(sql, findings.job);
  const Job& job = record.job;
  Sighting sighting;
  if (!record.enabled || current_definition(sql, job.name) != findings.definition) {
    return sighting;  // That change has woken the watcher, which looks again.
  }
  const auto queue = [&](const DueBuild& call, const Prepared& prepared) {
    DraftBuild draft = draft_build(sql, job, call.cause, prepared);
    draft.build.upstream = call.upstream;
    sighting.queued.push_back(launch(sql, std::move(draft), default_policy).queued.value());
  };
  for (const auto& [ref, commit, build] : findings.heads) {
    if (put_head(sql, job.name, ref, commit) && build) {
      cancel_pushed(sql, job, ref, by_newer_push, sighting);
      queue({.cause = {Cause::Kind::push}}, *build);
    }
  }
  for (const std::string& ref : findings.gone_refs) {
    cancel_pushed(sql, job, ref, by_gone_ref, sighting);
    mark_gone(sql, job.name, ref);
  }
  for (const auto& [due, prepared] : findings.due_builds) {
    if (take_due_build(sql, due.id)) {
      queue(due, prepared);
    }
  }
  mark_primed(sql, job.name);
  return sighting;
}

}  // namespace drover::store
