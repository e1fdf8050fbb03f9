// The keys of each kind of step.
#pragma once

#include "config/job_schema.hpp"

namespace drover {

/// Throws Error.
Step read_step(const document::Field& field, JobForm form);

}  // namespace drover
