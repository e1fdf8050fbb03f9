// A job's parameters and a build's values for them, as Jenkins's actions.
#pragma once

#include "messages/job.hpp"
#include "tools/jenkins/exported.hpp"

namespace drover::jenkins {

// Each gives one action, or none if there are no parameters.
List parameter_definitions(const Job& job);
List parameter_values(const Variables& parameters);

}  // namespace drover::jenkins
