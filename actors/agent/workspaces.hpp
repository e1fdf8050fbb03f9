// The folders that builds run in: HOME/workspaces/JOB, and JOB@2 and so on for concurrent builds.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

/// The job's first workspace that is not in use.
fs::path free_workspace(const fs::path& root, const std::string& job,
                        const std::set<fs::path>& used);

/// WORKSPACE_TMP, which lasts for one build.
fs::path temporary_folder_of(const fs::path& workspace);

/// For what build tools keep from one build to the next. It lasts as long as the workspace.
fs::path lasting_folder_of(const fs::path& workspace);

/// Makes the workspace and its temporary folder, and marks it as used now.
void prepare_workspace(const fs::path& workspace, bool clean);

/// The workspaces that no build has started in for `age`, least recently used first.
std::vector<fs::path> idle_workspaces(const fs::path& root, Duration age);
void remove_workspace(const fs::path& workspace);

}  // namespace drover
