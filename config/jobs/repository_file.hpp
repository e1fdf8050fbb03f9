// A job file that lives in the job's repository. Whoever can push writes it, so it may say what to
// run, and must gain nothing that the job's own definition doesn't grant.
#pragma once

#include <string_view>

#include "messages/job.hpp"

namespace drover {

/// The job as it is for a commit whose `source.file` has these bytes. The job's own keys are the
/// defaults, but for `secrets`, which are those that the file may list. Throws an Error that names
/// the file and the line.
Job with_repository_file(const Job& own, std::string_view bytes);

}  // namespace drover
