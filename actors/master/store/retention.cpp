#include "actors/master/store/retention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "actors/blobs/tool_listing.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/tool_table.hpp"
#include "config/jobs/job_file.hpp"

namespace drover {
namespace {

/// The one before the current one too, so that the last change of a job can be reverted.
const std::string is_recent =
    "digest IN (SELECT definition FROM versions AS own WHERE version + 1 >= "
    "(SELECT max(version) FROM versions WHERE job = own.job))";
const std::string unused_definitions =
    "FROM definitions WHERE NOT EXISTS (SELECT 1 FROM versions WHERE definition = digest)"
    " AND NOT EXISTS (SELECT 1 FROM builds WHERE definition = digest)";

/// How long the builds of a deleted branch or tag, or a closed pull request, are kept.
constexpr Duration afterlife = std::chrono::days(7);

/// The builds of one of a job's refs.
struct History {
  std::string job;
  std::string ref;
  std::int64_t finished = 0;
  std::int64_t keep = 0;
  std::optional<Duration> age;
  BuildId last_success{};
  std::int64_t spared = 1;  ///< How many of its latest builds neither age nor the limit takes.
};

History read_history(Row& row, Timestamp now) {
  History history{row.text(), row.text(), row.number<std::int64_t>(), row.number<std::int64_t>()};
  if (const auto age = optional_number<Duration::rep>(row)) {
    history.age = Duration(*age);
  }
  history.last_success = row.number<BuildId>();
  const auto gone_at = optional_time(row);
  // Tags and pull requests pile up for ever, so none of their builds can be spared.
  if (gone_at || (!history.ref.empty() && branch_in(history.ref).empty())) {
    history.last_success = {};
    history.spared = 0;
  }
  if (gone_at && now - *gone_at >= afterlife) {
    history.age = std::min(history.age.value_or(afterlife), afterlife);
  }
  return history;
}

using Builds = std::map<BuildId, ExpiredBuild>;

/// Finds what may go. Nothing goes in the moments after its end, in which its followers read its
/// result, and a branch's last success never does, since deploys rely on it.
class Finder {
 public:
  Finder(Sql& sql, Timestamp now) : sql_(sql), now_(now) {}

  // A plus keeps a column's index out of a plan.

  /// By number, which no clock can confuse.
  Builds lowest(const History& history, std::int64_t count) const {
    return first(history, "+finished_at NOT NULL AND ?2 NOT NULL ORDER BY number", now_, count);
  }

  Builds ended_by(const History& history, Timestamp time, std::int64_t most) const {
    return first(history,
                 history.spared == 0
                     ? "finished_at <= ?2 ORDER BY finished_at"
                     : "finished_at <= ?2 AND number < (SELECT number FROM builds WHERE job = ?1 "
                       "AND ref = ?4 AND "
                       "+finished_at NOT NULL ORDER BY number DESC LIMIT 1) ORDER BY finished_at",
                 time, std::min(history.finished - history.spared, most));
  }

 private:
  Builds first(const History& history, const std::string& which, Timestamp time,
               std::int64_t count) const {
    Builds found;
    for (auto& [end, build] : sql_.all("SELECT finished_at, id, number, stored_bytes "
                                       "FROM builds WHERE job = ?1 AND ref = ?4 AND " +
                                           which + " LIMIT max(?3, 0)",
                                       {history.job, time, count, history.ref}, [&](Row& row) {
                                         return std::pair<Timestamp, ExpiredBuild>{
                                             row.time(),
                                             {row.number<BuildId>(),
                                              {history.job, row.number<std::uint64_t>()},
                                              row.number<std::uint64_t>()}};
                                       })) {
      if (build.id != history.last_success && std::chrono::abs(now_ - end) >= shortest_keep &&
          !is_needed(build.id)) {
        found.emplace(build.id, build);
      }
    }
    return found;
  }

  /// By a user who has pinned it, by a message that hasn't gone yet, or by a build that takes its
  /// artifacts.
  bool is_needed(BuildId build) const {
    return sql_.number(
               "SELECT (SELECT is_pinned FROM builds WHERE id = ?1) OR EXISTS (SELECT 1 FROM "
               "outbox WHERE build = ?1) "
               "OR EXISTS (SELECT 1 FROM due_builds WHERE input_build = ?1) "
               "OR EXISTS (SELECT 1 FROM builds WHERE input_build = ?1 AND finished_at IS NULL)",
               {build}) != 0;
  }

  static constexpr std::chrono::seconds shortest_keep{5};
  Sql& sql_;
  Timestamp now_;
};

}  // namespace

std::vector<ExpiredBuild> expired_builds(Sql& sql, std::uint64_t history_limit, Timestamp now,
                                         std::size_t limit) {
  const auto histories = sql.all(
      "SELECT job, ref, finished_builds, keep_builds, keep_ms, iif(definition IS NULL, 0, "
      "last_success), gone_at FROM refs JOIN jobs ON name = job WHERE finished_builds > 0",
      {}, [now](Row& row) { return read_history(row, now); });
  const auto most = static_cast<std::int64_t>(limit);
  const Finder finder(sql, now);
  // Pinned builds don't count, or one job's pins could push every other's history out.
  auto left = static_cast<std::uint64_t>(
      sql.number("SELECT sum(stored_bytes) FROM jobs") -
      sql.number("SELECT sum(stored_bytes) FROM builds INDEXED BY pinned_builds WHERE is_pinned "
                 "AND finished_at NOT NULL"));
  std::vector<ExpiredBuild> expired;
  std::set<BuildId> taken;
  const auto take = [&](const Builds::value_type& entry) {
    if (expired.size() < limit && taken.insert(entry.second.id).second) {
      left -= entry.second.stored_bytes;
      expired.push_back(entry.second);
    }
  };
  for (const History& history : histories) {
    if (history.finished > history.keep && expired.size() < limit) {
      std::ranges::for_each(finder.lowest(history, std::min(history.finished - history.keep, most)),
                            take);
    }
    if (history.age && expired.size() < limit) {
      std::ranges::for_each(finder.ended_by(history, now - *history.age, most), take);
    }
  }
  Builds oldest;
  for (const History& history : left > history_limit ? histories : std::vector<History>()) {
    oldest.merge(finder.lowest(history, std::min(history.finished - history.spared, most)));
    while (oldest.size() > limit) {
      oldest.erase(std::prev(oldest.end()));
    }
  }
  for (const auto& entry : oldest) {
    if (left > history_limit) {
      take(entry);
    }
  }
  for (ExpiredBuild& build : expired) {
    std::ranges::copy_if(
        files_of(sql, build.id), std::back_inserter(build.files), [&](const AttemptName& files) {
          return std::ranges::all_of(users_of(sql, files),
                                     [&](BuildId user) { return taken.contains(user); });
        });
  }
  return expired;
}

void delete_builds(Sql& sql, const std::vector<ExpiredBuild>& builds) {
  for (const ExpiredBuild& build : builds) {
    sql.run("DELETE FROM builds WHERE id = ?", {build.id});
  }
}

bool has_unused_definitions(Sql& sql) {
  return sql.number("SELECT 1 " + unused_definitions + " LIMIT 1") != 0;
}

void delete_unused_definitions(Sql& sql) { sql.run("DELETE " + unused_definitions); }

std::set<Digest> needed_blobs(Sql& sql, const fs::path& store_folder) {
  std::set<Digest> needed;
  for (const ToolVersion& tool : needed_tools(sql)) {
    needed.insert(tool.listing);
    for (const auto& [digest, size] : blobs_of(tool, store_folder)) {
      needed.insert(digest);
    }
  }
  for (const auto& class_paths :
       sql.all("SELECT text FROM definitions WHERE " + is_recent +
                   " OR digest IN (SELECT definition FROM builds "
                   "INDEXED BY unfinished_builds WHERE finished_at IS NULL)",
               {}, [](Row& row) { return parse_definition(row.text()).class_paths(); })) {
    for (const ClassPath& class_path : class_paths) {
      for (const ClassPathFile& file : class_path.files) {
        needed.insert(file.digest);
      }
    }
  }
  return needed;
}

}  // namespace drover
