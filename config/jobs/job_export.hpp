// Definitions for people: as a job file again, and what differs between two.
#pragma once

#include <string>
#include <vector>

#include "messages/job.hpp"

namespace drover {

/// JSON that parse_job_file() reads as the same job. It leaves the job's defaults out.
std::string export_job(const Job& job);

/// A phrase for each key that differs, as `cron removed (was "H 2 * * *")`.
std::vector<std::string> changes_between(const Job& before, const Job& after);

}  // namespace drover
