// The commands that help to write a job file. They need no master.
#include <fmt/core.h>

#include "config/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/local_job.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {

int check_jobs(const Arguments& arguments) {
  int status = 0;
  JobFiles files;
  for (const std::string& file : arguments.all("FILE")) {
    if (const auto name = attempt([&] { return files.read(file).name; })) {
      print(fmt::format("{}: the job {} is valid\n", wording::escape(file), name.value()));
    } else {
      say(name.error().what());
      status = exit_failed;
    }
  }
  return status;
}

int print_job_schema(const Arguments&) {
  print(
#include "job.schema.json.inc"
  );
  return 0;
}

}  // namespace drover::cli
