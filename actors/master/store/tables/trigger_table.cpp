#include "actors/master/store/tables/trigger_table.hpp"

#include <fmt/core.h>

#include <deque>

#include "actors/master/store/tables/source_table.hpp"
#include "config/schedule.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// A clock that goes back further than this was wrong, and so are the plans made by it.
constexpr Duration longest_step_back = 3h;
constexpr Duration retry_delay = 10min;

std::string read_job_name(Row& row) { return row.text(); }

/// The shortest way from the job back to itself, as "a after b after a". Empty if there is none.
std::string find_cycle(Sql& sql, const std::string& job) {
  std::map<std::string, std::string> reached_from;
  for (std::deque<std::string> frontier{job}; !frontier.empty(); frontier.pop_front()) {
    for (const std::string& upstream : sql.all("SELECT upstream FROM upstreams WHERE job = ?",
                                               {frontier.front()}, read_job_name)) {
      if (reached_from.emplace(upstream, frontier.front()).second) {
        frontier.push_back(upstream);
      }
    }
  }
  if (!reached_from.contains(job)) {
    return "";
  }
  std::string cycle = job;
  for (std::string link = reached_from.at(job); link != job; link = reached_from.at(link)) {
    cycle = fmt::format("{} after {}", link, cycle);
  }
  return fmt::format("{} after {}", job, cycle);
}

bool has_waiting_firing(Sql& sql, const std::string& job) {
  return sql.number(
             "SELECT EXISTS (SELECT 1 FROM builds INDEXED BY queued_builds "
             "WHERE state = 'queued' AND job = ?1 AND cause = 'schedule') "
             "OR EXISTS (SELECT 1 FROM due_builds WHERE job = ?1 AND cause = 'schedule')",
             {job}) != 0;
}

Submission submission_for(const Firing& firing) {
  // No header can hold a line feed, so no client's key is the same.
  return {.job = firing.job,
          .idempotency_key = fmt::format("cron\n{}", firing.due_at.time_since_epoch().count()),
          .cause = {Cause::Kind::schedule}};
}

}  // namespace

void put_upstreams(Sql& sql, const std::string& job, const std::vector<After>& after) {
  sql.run("DELETE FROM upstreams WHERE job = ?", {job});
  for (const After& upstream : after) {
    sql.run(
        "INSERT INTO upstreams VALUES (?1, ?2, ?3) "
        "ON CONFLICT DO UPDATE SET takes_inputs = takes_inputs OR ?3",
        {job, upstream.job, upstream.inputs});
  }
  if (const std::string cycle = find_cycle(sql, job); !cycle.empty()) {
    throw Error(Error::Kind::invalid,
                fmt::format("job \"{}\" would close a cycle: {}; take a name out of one \"after\"",
                            job, cycle));
  }
}

std::vector<std::string> dependents_of(Sql& sql, const std::string& job) {
  return sql.all(
      "SELECT job FROM upstreams JOIN jobs ON name = job WHERE upstream = ? AND enabled "
      "ORDER BY job",
      {job}, read_job_name);
}

bool is_handed_on(Sql& sql, const std::string& job) {
  return sql.number("SELECT 1 FROM upstreams WHERE upstream = ? AND takes_inputs LIMIT 1", {job}) !=
         0;
}

void put_schedule(Sql& sql, const JobRecord& record, Timestamp now) {
  const std::string& job = record.job.name;
  const Triggers& triggers = record.job.triggers;
  const auto due_at =
      triggers.cron.empty() ? std::nullopt : std::optional(Schedule(triggers, job).next_after(now));
  if (!due_at || !record.enabled) {
    delete_schedule(sql, job);
    return;
  }
  sql.run(
      "INSERT INTO schedules VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (job) DO UPDATE "
      "SET (cron, time_zone, planned_at, due_at) = (?2, ?3, ?4, ?5) "
      "WHERE (cron, time_zone) != (?2, ?3)",
      {job, triggers.cron, triggers.time_zone, now, due_at});
}

void delete_schedule(Sql& sql, const std::string& job) {
  sql.run("DELETE FROM schedules WHERE job = ?", {job});
}

std::vector<Firing> due_firings(Sql& sql, Timestamp now) {
  return sql.all(
      "SELECT job, due_at, cron, time_zone FROM schedules WHERE due_at <= ? OR planned_at > ?",
      {now, now + longest_step_back}, [&](Row& row) {
        Firing firing{row.text(), row.time(), now + retry_delay};
        const Triggers triggers{row.text(), row.text()};
        const auto next = result_of([&] { return Schedule(triggers, firing.job).next_after(now); });
        if (!next) {
          firing.trouble = next.error().what();
          return firing;
        }
        firing.next_at = next.value();
        if (firing.due_at <= now && !has_waiting_firing(sql, firing.job)) {
          firing.makes_build_due = !repository_of(sql, firing.job).empty();
          firing.submission =
              firing.makes_build_due ? std::nullopt : std::optional(submission_for(firing));
        }
        return firing;
      });
}

void settle_firing(Sql& sql, const Firing& firing, Timestamp now) {
  const bool has_moved =
      sql.run("UPDATE schedules SET (planned_at, due_at) = (?, ?) WHERE job = ? AND due_at = ?",
              {now, firing.next_at, firing.job, firing.due_at}) != 0;
  if (has_moved && firing.makes_build_due && !repository_of(sql, firing.job).empty()) {
    add_due_build(sql, firing.job, {.cause = {Cause::Kind::schedule}});
  }
}

}  // namespace drover
