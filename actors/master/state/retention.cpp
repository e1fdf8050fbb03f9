#include "actors/master/state/retention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "actors/blobs/tool_listing.hpp"
#include "actors/master/state/tool_table.hpp"
#include "config/job_file.hpp"

namespace drover {
namespace {

const std::string is_used =
    "(digest IN (SELECT definition FROM jobs WHERE definition NOT NULL) OR digest IN "
    "(SELECT definition FROM builds INDEXED BY unfinished_builds WHERE finished_at IS NULL))";
const std::string unused_definitions = "FROM definitions WHERE NOT " + is_used;

struct History {
  std::string job;
  std::int64_t finished = 0;
  std::int64_t keep = 0;
  std::optional<Duration> age;
  BuildId last_success{};
};

using ByEnd = std::multimap<Timestamp, ExpiredBuild>;

/// The job's first `count` builds to finish, as far as they did so by `latest`. Its last success
/// is left out, since deploys rely on that.
ByEnd oldest(Sql& sql, const History& history, std::int64_t count, Timestamp latest) {
  const std::string& job = history.job;
  auto rows = sql.all(
      "SELECT finished_at, id, number, log_bytes + artifact_bytes FROM builds "
      "WHERE job = ? AND finished_at <= ? ORDER BY finished_at LIMIT max(?, 0)",
      {job, latest, count}, [&](Row& row) {
        return std::pair<Timestamp, ExpiredBuild>{row.time(),
                                                  {row.number<BuildId>(),
                                                   {job, row.number<std::uint64_t>()},
                                                   row.number<std::uint64_t>()}};
      });
  std::erase_if(rows, [&](const auto& row) { return row.second.id == history.last_success; });
  return {rows.begin(), rows.end()};
}

ByEnd past_keep(Sql& sql, const History& history, Timestamp latest, std::int64_t most) {
  ByEnd by_count = oldest(sql, history, std::min(history.finished - history.keep, most), latest);
  if (!history.age) {
    return by_count;
  }
  ByEnd by_age = oldest(sql, history, std::min(history.finished - 1, most), latest - *history.age);
  return by_age.size() > by_count.size() ? by_age : by_count;
}

ByEnd oldest_of_all(Sql& sql, const std::vector<History>& histories, Timestamp latest,
                    std::int64_t most) {
  ByEnd candidates;
  for (const History& history : histories) {
    candidates.merge(oldest(sql, history, std::min(history.finished - 1, most), latest));
    while (std::ssize(candidates) > most) {
      candidates.erase(std::prev(candidates.end()));
    }
  }
  return candidates;
}

}  // namespace

std::vector<ExpiredBuild> expired_builds(Sql& sql, std::uint64_t history_limit, Timestamp latest,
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
  std::vector<ExpiredBuild> expired;
  for (const History& history : histories) {
    for (auto& [end, build] : past_keep(sql, history, latest, most - std::ssize(expired))) {
      expired.push_back(std::move(build));
    }
  }
  auto left = static_cast<std::uint64_t>(sql.number("SELECT sum(stored_bytes) FROM jobs"));
  std::set<BuildId> taken;
  for (const ExpiredBuild& build : expired) {
    left -= build.stored_bytes;
    taken.insert(build.id);
  }
  if (left > history_limit) {
    for (const auto& [end, build] : oldest_of_all(sql, histories, latest, most)) {
      if (left > history_limit && expired.size() < limit && !taken.contains(build.id)) {
        left -= build.stored_bytes;
        expired.push_back(build);
      }
    }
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
       sql.all("SELECT text FROM definitions WHERE " + is_used, {},
               [](Row& row) { return parse_definition(row.text()).class_paths(); })) {
    for (const ClassPath& class_path : class_paths) {
      for (const ClassPathFile& file : class_path.files) {
        needed.insert(file.digest);
      }
    }
  }
  return needed;
}

}  // namespace drover
