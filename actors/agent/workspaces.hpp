// The folders that builds run in, below HOME/workspaces. No job's name begins with a dash, and no
// path has a character that a script might take for syntax. For a job with a source, JOB stands for
// a name that the master makes of the job and the ref.
//
//   JOB           a job's first workspace
//   -more/JOB-N   those of its concurrent builds
//   -shared/JOB-N those that a build keeps from stage to stage; see shared_workspace.hpp
//   -spare/NAME   beside a workspace that can be neither emptied nor moved: the one used instead
//   -tmp/NAME     beside each workspace: WORKSPACE_TMP
//   -home/NAME    beside each workspace: what build tools keep between builds
#pragma once

#include <set>
#include <string>
#include <vector>

#include "actors/platform/trees.hpp"
#include "messages/ids.hpp"

namespace drover {

/// The job's first workspace that is not in use.
fs::path unused_workspace(const fs::path& root, const std::string& job,
                          const std::set<fs::path>& used);

fs::path shared_workspace(const fs::path& root, const std::string& job, std::uint32_t slot);
bool is_shared(const fs::path& workspace);
fs::path owner_file_of(const fs::path& workspace);

/// The workspace itself, unless a build has left it pinned. Blocks.
fs::path usable_workspace(fs::path workspace, bool clean);
/// The reverse. To use a spare counts as using this one.
fs::path first_choice_of(const fs::path& workspace);

/// WORKSPACE_TMP, which lasts for one build.
fs::path temporary_folder_of(const fs::path& workspace);
/// Where agents of protocol 2 had it, and so their keepers still do.
fs::path old_temporary_folder_of(const fs::path& workspace);
/// It lasts as long as the workspace.
fs::path lasting_folder_of(const fs::path& workspace);

/// How the `why` of a build begins if prepare_workspace() has failed.
constexpr std::string_view workspace_fault = "cannot prepare the workspace: ";
/// Makes the workspace and its temporary folder, and marks it as used now.
std::vector<SetAside> prepare_workspace(const fs::path& workspace, bool clean);

/// The workspaces that no build has started in for `age`, least recently used first.
std::vector<fs::path> idle_workspaces(const fs::path& root, Duration age);
std::vector<fs::path> workspaces_of(const fs::path& root, const std::string& job);
std::vector<SetAside> remove_workspace(const fs::path& workspace);
/// All that has been set aside below the root.
std::vector<fs::path> set_aside_workspaces(const fs::path& root);

}  // namespace drover
