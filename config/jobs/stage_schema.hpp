// The keys of a stage.
#pragma once

#include "config/jobs/job_schema.hpp"

namespace drover {

/// It takes the stages' defaults from the keys that were read before it.
shapes::Key<Job> stages_key(JobForm form);

}  // namespace drover
