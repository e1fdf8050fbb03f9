// Whether a job's stages fit together, and use only variables that they will have.
#pragma once

#include "config/document.hpp"
#include "messages/job.hpp"

namespace drover {

/// The variables that drover gives to every condition. Those that don't apply are empty.
inline const std::vector<std::string> condition_variables{
    "BRANCH_NAME",   "BUILD_NUMBER",   "CHANGE_BRANCH",   "CHANGE_ID",
    "CHANGE_TARGET", "GIT_COMMIT",     "JOB_NAME",        "STAGE_NAME",
    "TAG_NAME",      "UPSTREAM_BUILD", "UPSTREAM_COMMIT", "UPSTREAM_JOB"};

/// `root` is what the job was read from. Throws an Error that gives the line.
void check_graph(const document::Field& root, const Job& job);

}  // namespace drover
