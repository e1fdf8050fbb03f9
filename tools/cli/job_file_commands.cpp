// The commands that help to write a job file. They need no master.
#include <fmt/core.h>

#include "config/job_file.hpp"
#include "config/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/local_job.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {

int check_jobs(const Arguments& arguments) {
  int status = 0;
  for (const std::string& file : arguments.all("FILE")) {
    const auto name = attempt([&] {
      const LocalJob local{fs::path(file)};
      write_definition(local.job());  // It has limits of its own.
      return local.job().name;
    });
    if (name) {
      print(fmt::format("{}: the job {} is valid\n", wording::escape(file), name.value()));
    } else {
      const std::string fault = name.error().what();
      const std::string shown = wording::escape(file);
      say(fault.find(shown) == std::string::npos ? fmt::format("{}: {}", shown, fault) : fault);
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
