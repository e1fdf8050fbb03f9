// What a build's workspace is named after. The master chooses it, and an agent can tell whose it
// is.
#pragma once

#include <string>

namespace drover {

/// The job's name, or JOB-REF-HASH. So no build starts among another ref's leavings.
std::string workspace_name(const std::string& job, const std::string& ref);

bool is_workspace_name_of(const std::string& job, const std::string& name);

}  // namespace drover
