// The commands that help to write a job file. They need no master.
#include <fmt/core.h>

#include "config/jobs/job_schema.hpp"
#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/jobs/local_job.hpp"

namespace drover::cli {

int check_jobs(const Arguments& arguments) {
  int status = 0;
  JobFiles files;
  for (const std::string& file : arguments.all("FILE")) {
    if (const auto name = result_of([&] { return files.read(file).name; })) {
      print(fmt::format("{}: the job {} is valid\n", wording::escape(file), name.value()));
    } else {
      say(name.error().what());
      status = exit_failed;
    }
  }
  return status;
}

int print_job_schema(const Arguments&) {
  print(job_file_schema());
  return 0;
}

}  // namespace drover::cli
