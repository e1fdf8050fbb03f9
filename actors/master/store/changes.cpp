#include "actors/master/store/changes.hpp"

#include <fmt/core.h>

#include "actors/master/store/life_cycle.hpp"
#include "actors/master/store/retention.hpp"
#include "actors/master/store/tables/agent_table.hpp"
#include "actors/master/store/tables/audit_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/host_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/mirror_table.hpp"
#include "actors/master/store/tables/reservation_table.hpp"
#include "actors/master/store/tables/secret_table.hpp"
#include "actors/master/store/tables/tail_table.hpp"
#include "actors/master/store/tables/token_table.hpp"
#include "actors/master/store/tables/tool_table.hpp"
#include "actors/master/store/tables/trigger_table.hpp"
#include "messages/result.hpp"

namespace drover::store {

namespace {

void refuse_if_new(Sql& sql, const std::string& job, const std::string& idempotency_key,
                   const std::string& refusal) {
  if (!refusal.empty() && !find_build_by_key(sql, job, idempotency_key)) {
    throw Error(Error::Kind::conflict, refusal);
  }
}

}  // namespace

void PauseQueue::operator()(Sql& sql) const { pause_queue(sql, paused); }

JobRules PutJob::operator()(Sql& sql) const {
  put_job(sql, job, by, authors);
  return rules_of(get_job(sql, job.name));
}

JobRules EnableJob::operator()(Sql& sql) const {
  enable_job(sql, name, enabled);
  return rules_of(get_job(sql, name));
}

void RemoveJob::operator()(Sql& sql) const { remove_job(sql, name); }
void SettleFiring::operator()(Sql& sql) const { settle_firing(sql, firing, now); }

Acceptance AcceptBuild::operator()(Sql& sql) const {
  refuse_if_new(sql, submission.job, submission.idempotency_key, refusal);
  return accept_build(sql, submission, default_policy);
}

Acceptance AcceptRerun::operator()(Sql& sql) const {
  refuse_if_new(sql, request.build.job, request.idempotency_key, refusal);
  return accept_rerun(sql, request, default_policy);
}

BuildRecord CancelBuild::operator()(Sql& sql) const { return cancel_build(sql, build, by); }
std::vector<BuildRecord> CancelBuilds::operator()(Sql& sql) const {
  constexpr int batch = 500;  // So that other changes get their turn. The caller asks again.
  current_definition(sql, job);
  std::vector<BuildRecord> cancelled;
  for (const std::uint64_t number :
       sql.all("SELECT number FROM builds INDEXED BY unfinished_builds WHERE finished_at IS NULL "
               "AND job = ? AND cancelled_by = '' ORDER BY id DESC LIMIT ?",
               {job, batch}, [](Row& row) { return row.number<std::uint64_t>(); })) {
    const BuildRecord build = cancel_build(sql, {job, number}, by);
    // Their parameters may be large, so only what the scheduler needs.
    cancelled.push_back({.id = build.id,
                         .name = build.name,
                         .state = build.state,
                         .cancelled_by = build.cancelled_by,
                         .outcome = build.outcome});
  }
  return cancelled;
}

void PinBuild::operator()(Sql& sql) const { pin_build(sql, build, is_pinned); }

BuildName AnswerStages::operator()(Sql& sql) const { return answer_stages(sql, build, approvals); }
Saved SaveBuild::operator()(Sql& sql) const { return save_build(sql, change, default_policy); }

void Reserve::operator()(Sql& sql) const {
  for (const AttemptId attempt : dropped) {
    delete_reservation(sql, attempt);
  }
  for (const Placement& placement : made) {
    put_reservation(sql, placement);
  }
}

void StartReserved::operator()(Sql& sql) const { start_reserved(sql, default_policy); }

void PutTail::operator()(Sql& sql) const { put_tail(sql, tail); }

void DeleteTails::operator()(Sql& sql) const {
  for (const AttemptName& attempt : attempts) {
    delete_tail(sql, attempt);
  }
}

void DeleteBuilds::operator()(Sql& sql) const {
  delete_builds(sql, builds);
  delete_unused_definitions(sql);
}

AgentRecord EnrolAgent::operator()(Sql& sql) const {
  if (const auto holder = find_agent(sql, agent.name);
      holder && holder->fingerprint != agent.fingerprint) {
    if (holder->fingerprint != replaces) {
      throw Error(Error::Kind::conflict,
                  fmt::format("the name \"{0}\" is in use by another agent; choose another --name, "
                              "or free this one with `drover agents remove {0}`",
                              agent.name));
    }
    add_audit_entry(sql, {.time = wall_clock(),
                          .who = "(the master)",
                          .deed = "replace the offline agent " + agent.name,
                          .detail = "its key was " + holder->fingerprint.hex()});
  }
  put_agent(sql, agent.name, agent.fingerprint, agent.allowed_labels, agent.teams);
  return find_agent(sql, agent.name).value();
}

void DescribeAgent::operator()(Sql& sql) const { describe_agent(sql, presence); }
void DrainAgent::operator()(Sql& sql) const { drain_agent(sql, name, draining); }
void ReserveAgent::operator()(Sql& sql) const { reserve_agent(sql, name, teams); }
void RemoveAgent::operator()(Sql& sql) const { delete_agent(sql, name); }

void RetireAgent::operator()(Sql& sql) const {
  sql.run("DELETE FROM agents WHERE name = ? AND fingerprint = ?", {name, fingerprint});
}

void PutSpawnedHost::operator()(Sql& sql) const { put_spawned_host(sql, order); }

void AddToken::operator()(Sql& sql) const {
  check_token(record);
  add_token(sql, record, token);
}

void RevokeToken::operator()(Sql& sql) const {
  if (!delete_token(sql, name)) {
    throw no_such_token(name);
  }
}

void EndSession::operator()(Sql& sql) const { end_session(sql, token); }

void ReplaceAdminToken::operator()(Sql& sql) const {
  delete_token(sql, "admin");
  add_token(sql, {"admin", Role::admin, wall_clock()}, token);
  add_audit_entry(sql, {.time = wall_clock(), .who = "(the home)", .deed = "write admin.token"});
}

void PutSecret::operator()(Sql& sql) const { put_secret(sql, home, id, value); }
void RemoveSecret::operator()(Sql& sql) const { delete_secret(sql, id); }
void AddAuditEntry::operator()(Sql& sql) const { add_audit_entry(sql, entry); }

ToolRecord PutTool::operator()(Sql& sql) const { return put_tool(sql, tool); }
void RemoveTool::operator()(Sql& sql) const { delete_tool(sql, name); }

std::vector<MirrorRecord> PutMirror::operator()(Sql& sql) const {
  put_mirror(sql, mirror, keeps_teams);
  return list_mirrors(sql);
}

std::vector<MirrorRecord> RemoveMirror::operator()(Sql& sql) const {
  delete_mirror(sql, name);
  return list_mirrors(sql);
}

}  // namespace drover::store
