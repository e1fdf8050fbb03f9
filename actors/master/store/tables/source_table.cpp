#include "actors/master/store/tables/source_table.hpp"

#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/platform/hash.hpp"
#include "config/git_url.hpp"
#include "config/jobs/job_file.hpp"

namespace drover {
namespace {

constexpr std::size_t due_builds_at_once = 100;

std::string read_text(Row& row) { return row.text(); }

/// Jobs share a watcher only if they share the team and the secret too, or one could read through
/// another's.
std::string repository_name(const Source& source, const std::string& team) {
  const std::string secret = team.empty() ? source.credentials : team + "/" + source.credentials;
  return GitUrl::parse(source.url).name() + "-" +
         Digest{sha256(source.url + '\n' + secret)}.hex().substr(0, 16);
}

/// When this changes, refs that were there all along would look new.
std::string filter_of(const Source& source) {
  return to_text({source.url, source.tags, source.pull_requests, source.forge.has_value()});
}

void delete_if_unused(Sql& sql, const std::string& job, const std::string& ref) {
  sql.run(
      "DELETE FROM refs WHERE job = ?1 AND ref = ?2 "
      "AND NOT EXISTS (SELECT 1 FROM builds WHERE job = ?1 AND ref = ?2)",
      {job, ref});
}

std::vector<DueBuild> due_builds_of(Sql& sql, const std::string& job) {
  return sql.all(
      "SELECT id, cause, ref, head, upstream FROM due_builds WHERE job = ? ORDER BY id LIMIT ?",
      {job, due_builds_at_once}, [](Row& row) {
        DueBuild due{row.number<std::uint64_t>(),
                     {from_name<Cause::Kind>(row.text()).value()},
                     row.text(),
                     row.text(),
                     read_shared<Upstream>(row)};
        due.cause.build = due.upstream ? due.upstream->build.name : BuildName();
        return due;
      });
}

}  // namespace

void put_source(Sql& sql, const std::string& job, const std::optional<Source>& source,
                const std::string& team) {
  wake_watcher(sql, job);
  if (source) {
    sql.run(
        "INSERT INTO sources VALUES (?1, ?2, ?3, 0) ON CONFLICT (job) DO UPDATE "
        "SET (repository, filter, knows_old_refs) = (?2, ?3, knows_old_refs AND filter = ?3)",
        {job, repository_name(*source, team), filter_of(*source)});
    wake_watcher(sql, job);
  } else if (sql.run("DELETE FROM sources WHERE job = ?", {job}) != 0) {
    sql.run("DELETE FROM due_builds WHERE job = ?", {job});
    for (const auto& [ref, head] : store::ListHeads{job}(sql)) {
      mark_gone(sql, job, ref);
    }
  }
}

void wake_watcher(Sql& sql, const std::string& job) {
  if (const std::string repository = repository_of(sql, job); !repository.empty()) {
    sql.announce({"repositories", repository});
  }
}

void note_old_refs_known(Sql& sql, const std::string& job) {
  sql.run("UPDATE sources SET knows_old_refs = 1 WHERE job = ? AND NOT knows_old_refs", {job});
}

std::string repository_of(Sql& sql, const std::string& job) {
  return sql.one("SELECT repository FROM sources WHERE job = ?", {job}, read_text).value_or("");
}

bool put_head(Sql& sql, const std::string& job, const std::string& ref, const std::string& commit) {
  return sql.run(
             "INSERT INTO refs (job, ref, head) VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE "
             "SET (head, gone_at) = (?3, NULL) WHERE head != ?3",
             {job, ref, commit}) != 0;
}

void mark_gone(Sql& sql, const std::string& job, const std::string& ref) {
  sql.run("UPDATE refs SET (head, gone_at) = ('', ?) WHERE job = ? AND ref = ? AND gone_at IS NULL",
          {wall_clock(), job, ref});
  delete_if_unused(sql, job, ref);
}

void add_due_build(Sql& sql, const std::string& job, const DueBuild& build) {
  sql.run("INSERT INTO due_builds VALUES (NULL, ?, ?, ?, ?, ?, ?)",
          {job, name_of(build.cause.kind), build.ref, build.commit, text_of(build.upstream),
           input_build_of(build.upstream)});
  wake_watcher(sql, job);
}

std::size_t count_due_builds(Sql& sql, const std::string& job) {
  return static_cast<std::size_t>(
      sql.number("SELECT count(*) FROM due_builds WHERE job = ?", {job}));
}

bool take_due_build(Sql& sql, std::uint64_t id) {
  return sql.run("DELETE FROM due_builds WHERE id = ?", {id}) != 0;
}

namespace store {

std::vector<std::string> ListRepositories::operator()(Sql& sql) const {
  return sql.all("SELECT DISTINCT repository FROM sources", {}, read_text);
}

bool HasRepository::operator()(Sql& sql) const {
  return sql.number("SELECT 1 FROM sources WHERE repository = ? LIMIT 1", {name}) != 0;
}

std::string FindRepository::operator()(Sql& sql) const { return repository_of(sql, job); }

std::vector<WatchedJob> ListWatchedJobs::operator()(Sql& sql) const {
  return sql.all(
      "SELECT text, digest, knows_old_refs FROM sources JOIN jobs ON name = job "
      "JOIN definitions ON digest = definition WHERE repository = ? AND enabled",
      {repository}, [&](Row& row) {
        WatchedJob watched{parse_definition(row.text()), row.digest(), row.number<bool>()};
        watched.queued = static_cast<std::size_t>(sql.number(
            "SELECT count(*) FROM builds b INDEXED BY queued_builds WHERE state = 'queued' AND "
            "job = ? AND EXISTS (SELECT 1 FROM attempts WHERE build = b.id)",
            {watched.job.name}));
        watched.due = due_builds_of(sql, watched.job.name);
        return watched;
      });
}

Heads ListHeads::operator()(Sql& sql) const {
  const auto rows =
      sql.all("SELECT ref, head FROM refs WHERE job = ? AND ref != '' AND gone_at IS NULL", {job},
              [](Row& row) {
                return Heads::value_type{row.text(), row.text()};
              });
  return {rows.begin(), rows.end()};
}

std::string FindBuiltCommit::operator()(Sql& sql) const {
  return sql
      .one(
          "SELECT head FROM builds WHERE job = ? AND ref = ? AND cancelled_by = '' AND revision "
          "->> 'fault' = '' AND "
          "(state = 'finished' OR state = 'running' AND ?) ORDER BY number DESC LIMIT 1",
          {job, ref, counts_running}, read_text)
      .value_or("");
}

}  // namespace store
}  // namespace drover
