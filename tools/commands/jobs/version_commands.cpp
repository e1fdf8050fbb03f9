// The commands about a job's definitions: `jobs export`, `jobs history` and `jobs revert`.
#include <fmt/format.h>

#include <boost/filesystem/operations.hpp>
#include <nlohmann/json.hpp>

#include "config/jobs/job_export.hpp"
#include "config/jobs/job_file.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/jobs/local_job.hpp"

namespace drover::cli {
namespace {

Table::Row version_row(const Json& version) {
  return {cell(version.at("version")), age_cell(version.at("at")), cell(version.at("by")),
          cell(version.at("changes"))};
}

}  // namespace

int export_jobs(const Arguments& arguments) {
  const auto name = arguments.find("JOB");
  const auto folder = arguments.find("--into");
  const auto version = arguments.number("--at", 1);
  if (!name && (!folder || version)) {
    throw UsageError("name a JOB, or give only --into for all of them");
  }
  Remote master(arguments);
  if (!folder) {
    print(export_job(fetch_job(master, *name, version)));
    return 0;
  }
  fs::create_directories(*folder);
  const Json jobs = name ? Json::array({{{"name", *name}}}) : master.get("/jobs");
  for (const Json& listed : jobs) {
    const Job job = fetch_job(master, listed.at("name"), version);
    replace_file(fs::path(*folder) / (job.name + ".json"), export_job(job));
  }
  say(fmt::format("wrote {} in {}", wording::count_of(jobs.size(), "job file"), *folder));
  return 0;
}

int list_versions(const Arguments& arguments) {
  return print_listing(arguments,
                       Remote(arguments).get(path_of("jobs", arguments.at("JOB")) + "/versions"),
                       {"VERSION", "WHEN", "BY", "CHANGES"}, version_row);
}

int revert_job(const Arguments& arguments) {
  const auto version = arguments.number("VERSION", 1);
  Remote master(arguments);
  const Job job = fetch_job(master, arguments.at("JOB"), version);
  const std::string changes = changes_on_master(master, job);
  master.tell("PUT", path_of("jobs", job.name), write_definition(job));
  say(changes.empty() ? "that is what the job is already" : changes);
  return 0;
}

}  // namespace drover::cli
