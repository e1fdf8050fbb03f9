#include "actors/master/store/retention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "actors/blobs/tool_listing.hpp"
#include "actors/master/store/attempt_table.hpp"
#include "actors/master/store/tool_table.hpp"
#include "config/job_file.hpp"

namespace drover {
namespace {

const std::string is_current = "digest IN (SELECT definition FROM jobs WHERE definition NOT NULL)";
const std::string unused_definitions =
    "FROM definitions WHERE NOT " + is_current +
    " AND NOT EXISTS (SELECT 1 FROM builds WHERE definition = digest)";

struct History {
  std::string job;
  std::int64_t finished = 0;
  std::int64_t keep = 0;
  std::optional<Duration> age;
  BuildId last_success{};
};

using Builds = std::map<BuildId, ExpiredBuild>;

/// Finds what may go. Nothing goes in the moments after its end, in which its followers read its
/// result, and a job's last success never does, since deploys rely on it.
class Finder {
 public:
  Finder(Sql& sql, Timestamp now) : sql_(sql), now_(now) {}

  // A plus keeps a column's index out of a plan.

  /// By number, which no clock can confuse.
  Builds lowest(const History& history, std::int64_t count) const {
    return first(history, "+finished_at NOT NULL AND ?2 NOT NULL ORDER BY number", now_, count);
  }

  /// All but the job's latest.
  Builds ended_by(const History& history, Timestamp time, std::int64_t most) const {
    return first(history,
                 "finished_at <= ?2 AND number < (SELECT number FROM builds WHERE job = ?1 AND "
                 "+finished_at NOT NULL ORDER BY number DESC LIMIT 1) ORDER BY finished_at",
                 time, std::min(history.finished - 1, most));
  }

 private:
  Builds first(const History& history, const std::string& which, Timestamp time,
               std::int64_t count) const {
    Builds found;
    for (auto& [end, build] : sql_.all("SELECT finished_at, id, number, stored_bytes "
                                       "FROM builds WHERE job = ?1 AND " +
                                           which + " LIMIT max(?3, 0)",
                                       {history.job, time, count}, [&](Row& row) {
                                         return std::pair<Timestamp, ExpiredBuild>{
                                             row.time(),
                                             {row.number<BuildId>(),
                                              {history.job, row.number<std::uint64_t>()},
                                              row.number<std::uint64_t>()}};
                                       })) {
      if (build.id != history.last_success && std::chrono::abs(now_ - end) >= shortest_keep) {
        found.emplace(build.id, build);
      }
    }
    return found;
  }

  static constexpr std::chrono::seconds shortest_keep{5};
  Sql& sql_;
  Timestamp now_;
};

}  // namespace

std::vector<ExpiredBuild> expired_builds(Sql& sql, std::uint64_t history_limit, Timestamp now,
                                         std::size_t limit) {
  const auto histories = sql.all(
      "SELECT name, finished_builds, keep_builds, keep_ms, iif(definition IS NULL, 0, "
      "last_success) FROM jobs WHERE finished_builds > 0",
      {}, [](Row& row) {
        return History{
            row.text(), row.number<std::int64_t>(), row.number<std::int64_t>(),
            row.skip_null() ? std::nullopt : std::optional(Duration(row.number<Duration::rep>())),
            row.number<BuildId>()};
      });
  const auto most = static_cast<std::int64_t>(limit);
  const Finder finder(sql, now);
  auto left = static_cast<std::uint64_t>(sql.number("SELECT sum(stored_bytes) FROM jobs"));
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
    oldest.merge(finder.lowest(history, std::min(history.finished - 1, most)));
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
       sql.all("SELECT text FROM definitions WHERE " + is_current +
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
