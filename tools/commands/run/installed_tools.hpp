// Without a master there are no tools or mirrors, so a job makes do with what this machine has.
#pragma once

#include "messages/job.hpp"

namespace drover::cli {

/// Says what stands in for each. Throws an Error that names a tool for which nothing does.
Job with_installed_tools(Job job);

}  // namespace drover::cli
