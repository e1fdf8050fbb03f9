#include "actors/master/store/tables/job_table.hpp"

#include <fmt/core.h>

#include "actors/master/store/tables/capacity.hpp"
#include "actors/master/store/tables/source_table.hpp"
#include "actors/master/store/tables/trigger_table.hpp"
#include "actors/master/store/tables/version_table.hpp"
#include "actors/master/store/team_rules.hpp"
#include "actors/platform/hash.hpp"
#include "config/jobs/job_file.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

const std::string select_jobs =
    "SELECT text, enabled, next_number FROM jobs JOIN definitions ON digest = definition ";

JobRecord read_job(Row& row) {
  return {parse_definition(row.text()), row.number<bool>(), row.number<std::uint64_t>()};
}

template <class T>
T require_job(std::optional<T> found, const std::string& name) {
  if (!found) {
    throw no_such_job(name);
  }
  return std::move(*found);
}

}  // namespace

Digest put_definition(Sql& sql, const Job& job) {
  const std::string text = write_definition(job);
  const Digest digest{sha256(text)};
  sql.run("INSERT OR IGNORE INTO definitions VALUES (?, ?)", {digest, text});
  return digest;
}

void put_job(Sql& sql, const Job& job, const std::string& by, const Teams& authors) {
  check_team_rules(sql, job, authors);
  const Digest digest = put_definition(sql, job);
  const auto changed = sql.run(
      "INSERT INTO jobs (name, definition, keep_builds, keep_ms, team) VALUES (?1, ?2, ?3, ?4, ?5) "
      "ON CONFLICT (name) DO UPDATE SET (definition, keep_builds, keep_ms, team) = (?2, ?3, ?4, "
      "?5) "
      "WHERE definition IS NOT ?2",
      {job.name, digest, job.keep.builds, job.keep.age, job.team});
  if (changed != 0) {
    capacity::jobs.enforce(sql);
    put_upstreams(sql, job.name, job.triggers.after);
    put_source(sql, job.name, job.source, job.team);
    add_version(sql, job.name, digest, by);
    put_schedule(sql, {job, sql.number("SELECT enabled FROM jobs WHERE name = ?", {job.name}) != 0},
                 wall_clock());
  }
}

void enable_job(Sql& sql, const std::string& name, bool enabled) {
  current_definition(sql, name);
  sql.run("UPDATE jobs SET enabled = ? WHERE name = ?", {enabled, name});
  wake_watcher(sql, name);
  if (enabled) {
    put_schedule(sql, get_job(sql, name), wall_clock());
  } else {
    delete_schedule(sql, name);
  }
}

void remove_job(Sql& sql, const std::string& name) {
  current_definition(sql, name);
  if (const auto unfinished = sql.number("SELECT count(*) FROM builds INDEXED BY unfinished_builds "
                                         "WHERE finished_at IS NULL AND job = ?",
                                         {name})) {
    throw Error(Error::Kind::conflict,
                fmt::format("job \"{}\" has {} unfinished build(s); wait for them, or cancel them",
                            name, unfinished));
  }
  if (sql.number("SELECT 1 FROM builds WHERE job = ? AND is_pinned LIMIT 1", {name}) != 0) {
    throw Error(Error::Kind::conflict, fmt::format("job \"{0}\" has pinned builds; `drover builds "
                                                   "{0} --pinned` lists those to unpin first",
                                                   name));
  }
  sql.run("UPDATE jobs SET definition = NULL, enabled = 1, keep_builds = 0 WHERE name = ?", {name});
  put_upstreams(sql, name, {});
  put_source(sql, name, std::nullopt);
  delete_versions(sql, name);
  delete_schedule(sql, name);
}

JobRecord get_job(Sql& sql, const std::string& name) {
  return require_job(sql.one(select_jobs + "WHERE name = ?", {name}, read_job), name);
}

std::vector<JobRecord> list_jobs(Sql& sql) {
  return sql.all(select_jobs + "ORDER BY name", {}, read_job);
}

JobRules rules_of(const JobRecord& record) {
  std::string jars;
  for (const std::string& tool : record.job.all(&Work::tools)) {
    jars += tool + " ";
  }
  for (const ClassPath& class_path : record.job.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      jars += file.digest.hex();
    }
  }
  return {record.job.name,
          record.enabled,
          record.job.priority,
          record.job.max_concurrent,
          jars.empty() ? "" : Digest{sha256(jars)}.hex(),
          record.job.team};
}

Digest current_definition(Sql& sql, const std::string& job) {
  return require_job(sql.one("SELECT definition FROM jobs WHERE name = ? AND definition NOT NULL",
                             {job}, [](Row& row) { return row.digest(); }),
                     job);
}

std::string get_definition(Sql& sql, const Digest& digest) {
  return sql
      .one("SELECT text FROM definitions WHERE digest = ?", {digest},
           [](Row& row) { return row.text(); })
      .value();
}

}  // namespace drover
