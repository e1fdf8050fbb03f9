#include "actors/agent/keeper/isolation/sandbox_layout.hpp"

#include <fcntl.h>

#include <boost/algorithm/string/erase.hpp>

#include "actors/agent/cache/tool_folder.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/platform/pipe_watcher.hpp"

namespace drover {
namespace {

/// Without its working tree. Empty unless the URL names a repository on this machine.
fs::path local_repository(const std::string& url) {
  const fs::path folder = boost::erase_first_copy(url, "file://");
  boost::system::error_code unreadable;
  for (const fs::path& candidate : {folder / ".git", folder}) {
    if (folder.is_absolute() && fs::exists(candidate / "objects", unreadable)) {
      return candidate;
    }
  }
  return {};
}

}  // namespace

Sandbox::Layout lay_out_sandbox(const BuildFolder& folder, const Plan& plan, const Job& job) {
  const fs::path& workspace = plan.workspace;
  Sandbox::Layout layout{
      .given = plan.sandbox_paths,
      .hidden = {"/etc/drover", plan.cache.parent_path(), plan.assignment.master_home},
      .readable = {folder.path()},
      .blanked = {folder.wake(), folder.control()},
      .writable = {workspace, temporary_folder_of(workspace), lasting_folder_of(workspace)},
      .has_network = job.sandbox != Confinement::offline};
  for (const fs::path& path : layout.writable) {
    fs::create_directories(path);
  }
  for (const fs::path& file : {folder.outputs(), folder.checkout()}) {
    const File made(file, O_WRONLY | O_CREAT);
    layout.writable.push_back(file);
  }
  if (!job.mirrors.empty()) {
    // Maven's starter writes here, and the keeper only before the first step.
    fs::create_directory(layout.writable.emplace_back(folder.supplies().maven()));
    // A reply can name any file for the keeper to serve.
    for (const fs::path& pipe : {folder.supplies().requests(), folder.supplies().replies()}) {
      open_named_pipe(pipe, O_RDWR);
      layout.blanked.push_back(pipe);
    }
  }
  for (const ToolVersion& tool : plan.assignment.tools) {
    layout.readable.push_back(tool_folder_in(plan.cache, tool));
  }
  const bool is_by_farm_admin = !plan.assignment.is_from_repository && job.team.empty();
  for (const GitStep* git : job.steps_of_kind<GitStep>()) {
    if (const fs::path repository = local_repository(git->url);
        !repository.empty() && (git->is_source || is_by_farm_admin)) {
      layout.given.push_back(repository);
    }
  }
  return layout;
}

}  // namespace drover
