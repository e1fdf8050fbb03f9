#include "actors/master/store/team_rules.hpp"

#include <fmt/format.h>

#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/mirror_table.hpp"

namespace drover {
namespace {

/// The master reads a folder as its own user, and has keys of its own for SSH.
void check_source_is_open(Sql& sql, const Job& job) {
  const Source& source = job.source.value();
  const auto stored = result_of([&] { return get_job(sql, job.name).job.source.value(); });
  const bool is_unchanged = stored && stored.value().url == source.url;
  if (!is_unchanged && !source.url.starts_with("https://") && !source.url.starts_with("http://")) {
    throw Error(Error::Kind::forbidden,
                "a team's token can give a source only as an http:// or https:// URL; the farm's "
                "admin can set any other");
  }
}

}  // namespace

std::string is_job_of_teams(int parameter) {
  return fmt::format(
      "+job IN (SELECT name FROM jobs WHERE team IN (SELECT value FROM json_each(?{})))",
      parameter);
}

void check_name_is_free(Sql& sql, const std::string& name, const Teams& authors) {
  if (authors.is_whole_farm()) {
    return;
  }
  const auto owner = sql.one(
      "SELECT team FROM jobs WHERE name = ?1 "
      "AND (definition NOT NULL OR EXISTS (SELECT 1 FROM builds WHERE job = ?1))",
      {name}, [](Row& row) { return row.text(); });
  if (owner && !authors.admits(*owner)) {
    throw Error(Error::Kind::conflict,
                fmt::format("the name \"{}\" is not free; give the job another", name));
  }
}

void check_team_rules(Sql& sql, const Job& job, const Teams& authors) {
  check_name_is_free(sql, job.name, authors);
  if (job.source && !authors.is_whole_farm()) {
    check_source_is_open(sql, job);
  }
  if (store::FindTeam{job.name}(sql).value_or(job.team) != job.team &&
      sql.number("SELECT 1 FROM builds INDEXED BY unfinished_builds WHERE finished_at IS NULL AND "
                 "job = ? LIMIT 1",
                 {job.name}) != 0) {
    throw Error(Error::Kind::conflict,
                fmt::format("job \"{}\" can change its team only while it has no unfinished builds",
                            job.name));
  }
  if (job.team.empty()) {
    return;
  }
  require_mirrors(sql, job);
  for (const Work* work : job.works()) {  // A sandbox would show it any repository on the agent.
    if (std::ranges::any_of(work->steps_of_kind<GitStep>(), &GitStep::is_source)) {
      throw Error(Error::Kind::invalid, R"(only the master marks a git step with "is_source")");
    }
  }
  for (const After& after : job.triggers.after) {
    if (!may_follow(sql, job, after.job)) {
      throw Error(Error::Kind::conflict,
                  fmt::format(R"(team {} has no job "{}" for "{}" to come after)", job.team,
                              after.job, job.name));
    }
  }
}

void check_still_of_team(Sql& sql, const Job& earlier) {
  if (store::FindTeam{earlier.name}(sql) != earlier.team) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("job \"{}\" has changed its team since that build; run it anew", earlier.name));
  }
  if (!earlier.team.empty()) {
    require_mirrors(sql, earlier);
  }
}

void check_users_of(Sql& sql, const MirrorRecord& mirror) {
  for (const JobRecord& record :
       mirror.teams.is_whole_farm() ? std::vector<JobRecord>() : list_jobs(sql)) {
    const Job& job = record.job;
    if (!job.team.empty() && !mirror.teams.admits(job.team) &&
        std::ranges::count(job.all(&Work::mirrors), mirror.name) > 0) {
      throw Error(Error::Kind::conflict,
                  fmt::format("job \"{}\" of team {} uses the mirror {}; change that job first",
                              job.name, job.team, mirror.name));
    }
  }
}

bool may_follow(Sql& sql, const Job& job, const std::string& upstream) {
  return job.team.empty() || store::FindTeam{upstream}(sql) == job.team;
}

namespace store {

std::optional<std::string> FindTeam::operator()(Sql& sql) const {
  return sql.one("SELECT team FROM jobs WHERE name = ?", {job},
                 [](Row& row) { return row.text(); });
}

std::set<std::string> ListJobsOf::operator()(Sql& sql) const {
  const auto names = sql.all("SELECT name FROM jobs WHERE team IN (SELECT value FROM json_each(?))",
                             {text_of(teams)}, [](Row& row) { return row.text(); });
  return {names.begin(), names.end()};
}

FarmStatus CountOpenBuilds::operator()(Sql& sql) const {
  const auto count = [&](const std::string& rows) {
    return static_cast<std::size_t>(
        sql.number("SELECT count(*) FROM builds INDEXED BY unfinished_builds " + rows +
                       " AND builds.finished_at IS NULL AND " + is_job_of_teams(1),
                   {text_of(teams)}));
  };
  return {.queued = count("WHERE state = 'queued'"),
          .running = count("WHERE state = 'running'"),
          .queued_attempts =
              count("CROSS JOIN attempts ON build = builds.id WHERE attempts.state = 'queued'")};
}

}  // namespace store
}  // namespace drover
