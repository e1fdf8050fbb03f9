#include "actors/master/store/tables/version_table.hpp"

#include "actors/master/store/queries.hpp"
#include "actors/master/store/tables/columns.hpp"
#include "actors/master/store/tables/job_table.hpp"

namespace drover {
namespace {

constexpr int kept_versions = 50;

}  // namespace

void add_version(Sql& sql, const std::string& job, const Digest& definition,
                 const std::string& by) {
  const std::int64_t version =
      sql.number("SELECT max(version) FROM versions WHERE job = ?", {job}) + 1;
  sql.run("INSERT INTO versions VALUES (?, ?, ?, ?, ?)",
          {job, version, definition, by, wall_clock()});
  sql.run("DELETE FROM versions WHERE job = ? AND version <= ?", {job, version - kept_versions});
}

void delete_versions(Sql& sql, const std::string& job) {
  sql.run("DELETE FROM versions WHERE job = ?", {job});
}

std::vector<JobVersion> store::ListVersions::operator()(Sql& sql) const {
  current_definition(sql, job);
  return sql.all(
      "SELECT version, definition, who, time FROM versions WHERE job = ? ORDER BY version DESC",
      {job}, [](Row& row) {
        return JobVersion{row.number<std::uint64_t>(), row.digest(), row.text(),
                          optional_time(row)};
      });
}

}  // namespace drover
