#include "actors/master/store/tables/outbox_table.hpp"

#include <algorithm>

#include "actors/master/store/changes.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/meters.hpp"
#include "config/git_url.hpp"
#include "config/jobs/job_file.hpp"

namespace drover {
namespace {

constexpr std::size_t entries_of_a_destination = 1000;
constexpr std::size_t builds_to_take_changes_from = 100;

bool has_statuses(const Job& job) {
  return job.source && job.source->forge && !job.source->forge->token.empty();
}

/// So that one team's troubles hold up no other.
std::string marked(const std::string& destination, const Job& job) {
  return job.team.empty() ? destination : destination + ", of team " + job.team;
}

std::string destination_of_statuses(const Job& job) {
  const Forge& forge = job.source.value().forge.value();
  return marked(
      fmt::format("statuses for {} at {}, with {}", forge.repository, forge.api, forge.token), job);
}

/// A chat's URL is as good as a password, so this doesn't repeat it.
std::string destination_of(const Notification& notification, const std::string& job) {
  const std::string& url = notification.url;
  return notification.is_mail() ? "mail for " + job
         : url.empty()          ? "posts to the URL in " + notification.url_secret
                                : fmt::format("posts to {}/... ({})", site_of(url),
                                              Digest{sha256(url)}.hex().substr(0, 8));
}

void add(Sql& sql, const OutboxEntry& entry) {
  sql.run("INSERT INTO outbox VALUES (NULL, ?, ?, ?, ?, ?, ?)",
          {entry.destination, entry.build, entry.notification, entry.is_final, entry.is_fixed,
           wall_clock()});
  if (sql.run("DELETE FROM outbox WHERE destination = ?1 AND id = (SELECT id FROM outbox "
              "WHERE destination = ?1 ORDER BY id DESC LIMIT 1 OFFSET ?2)",
              {entry.destination, entries_of_a_destination}) != 0) {
    meters().deliveries.add("dropped");
    report_warning("{} {} are waiting, so the oldest is dropped", entries_of_a_destination,
                   entry.destination);
  }
  sql.announce({"outbox", entry.destination});
}

/// A cancelled build says nothing of how its ref stands.
bool is_fix(Sql& sql, const BuildRecord& build) {
  return build.outcome->result == BuildResult::success &&
         sql.number(
             "SELECT outcome ->> 'result' != 'success' FROM builds WHERE job = ? AND ref = ? AND "
             "number < ? AND outcome ->> 'result' != 'cancelled' ORDER BY number DESC LIMIT 1",
             {build.name.job, build.ref(), build.name.number}) != 0;
}

bool is_wanted(const Notification& notification, const BuildRecord& build, bool is_fixed) {
  const BuildResult result = build.outcome->result;
  const auto fits = [&](Occasion occasion) {
    return occasion == Occasion::always || name_of(occasion) == name_of(result) ||
           (occasion == Occasion::failure && has_failed(result)) ||
           (occasion == Occasion::fixed && is_fixed);
  };
  const bool is_superseded =
      result == BuildResult::cancelled &&
      (build.cancelled_by == by_newer_push || build.cancelled_by == by_gone_ref);
  return !is_superseded && std::ranges::any_of(notification.on, fits) &&
         (notification.branches.empty() ||
          matches_any(notification.branches, branch_in(build.ref())));
}

}  // namespace

bool has_reports(const Job& job) { return has_statuses(job) || !job.notify.empty(); }

void report_queued(Sql& sql, const Job& job, BuildId build) {
  if (has_statuses(job)) {
    add(sql, {.destination = destination_of_statuses(job), .build = build, .is_final = false});
  }
}

void report_end(Sql& sql, const BuildRecord& build) {
  if (!build.is_reported) {
    return;
  }
  const Job job = parse_definition(get_definition(sql, build.definition));
  if (has_statuses(job)) {
    add(sql, {.destination = destination_of_statuses(job), .build = build.id});
  }
  const bool is_fixed = is_fix(sql, build);
  for (std::uint32_t index = 0; index < job.notify.size(); ++index) {
    if (is_wanted(job.notify[index], build, is_fixed)) {
      add(sql, {0, marked(destination_of(job.notify[index], job.name), job), build.id, index, true,
                is_fixed});
    }
  }
}

namespace store {

std::vector<DestinationView> ListDestinations::operator()(Sql& sql) const {
  return sql.all("SELECT destination, count(*), min(added_at) FROM outbox GROUP BY destination", {},
                 [](Row& row) {
                   return DestinationView{row.text(), row.number<std::size_t>(), row.time()};
                 });
}

std::optional<OutboxEntry> FindOutboxEntry::operator()(Sql& sql) const {
  return sql.one(
      "SELECT id, destination, build, notification, is_final, is_fixed, added_at FROM outbox "
      "WHERE destination = ? AND id > ? ORDER BY id LIMIT 1",
      {destination, after}, [](Row& row) {
        return OutboxEntry{row.number<std::uint64_t>(),
                           row.text(),
                           row.number<BuildId>(),
                           optional_number<std::uint32_t>(row),
                           row.number<bool>(),
                           row.number<bool>(),
                           row.time()};
      });
}

std::vector<Change> ChangesSinceSuccess::operator()(Sql& sql) const {
  std::vector<Change> changes;
  std::set<std::string> seen;
  for (const Revision& revision :
       sql.all("SELECT revision FROM builds WHERE job = ?1 AND ref = ?2 AND number <= ?3 AND "
               "number > ifnull((SELECT number FROM builds WHERE job = ?1 AND ref = ?2 AND "
               "number < ?3 AND outcome ->> 'result' = 'success' ORDER BY number DESC LIMIT 1), 0) "
               "AND revision NOT NULL ORDER BY number DESC LIMIT ?4",
               {build.job, ref, build.number, builds_to_take_changes_from}, read_json<Revision>)) {
    std::ranges::copy_if(revision.changes, std::back_inserter(changes),
                         [&](const Change& change) { return seen.insert(change.commit).second; });
  }
  return changes;
}

void DeleteOutboxEntries::operator()(Sql& sql) const {
  sql.run("DELETE FROM outbox WHERE destination = ? AND id <= ?", {destination, last});
}

}  // namespace store
}  // namespace drover
