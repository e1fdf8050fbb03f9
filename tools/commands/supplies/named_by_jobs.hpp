// What commands say about the tools, mirrors and secrets that jobs name.
#pragma once

#include "messages/job.hpp"
#include "tools/cli/remote.hpp"

namespace drover::cli {

/// Says which of them the master lacks.
void warn_of_lacks(Remote& master, Job job);

/// Of the operand NAME, with any --team.
std::string path_of_named(const std::string& collection, const Arguments& arguments);

/// Removes the operand NAME from "tools", "mirrors" or "secrets", and says who will miss it.
int remove_and_name_users(const std::string& collection, const Arguments& arguments);

}  // namespace drover::cli
