// A build's stages and questions, as Jenkins's Pipeline REST API (`wfapi`) shows them.
#pragma once

#include "messages/build.hpp"
#include "tools/jenkins/exported.hpp"

namespace drover::jenkins {

// Links are paths here, and not URLs. `prefix` is the path below which a proxy serves the master.
Object pipeline_job(const std::string& job, std::uint64_t run_count, const std::string& prefix);
Object pipeline_run(const BuildRecord& build, const std::string& prefix);
/// An input's id is its stage's name.
List pending_inputs(const BuildRecord& build, const std::string& prefix);

}  // namespace drover::jenkins
