// The keys of each kind of step.
#pragma once

#include "config/jobs/job_schema.hpp"

namespace drover {

shapes::Shape<Step> step_shape(JobForm form);

}  // namespace drover
