// What is valid in a job, and almost surely not what its author meant.
#pragma once

#include <string>
#include <vector>

#include "messages/job.hpp"

namespace drover {

/// A sentence for each such place, with what to write instead.
std::vector<std::string> warnings_about(const Job& job);

}  // namespace drover
