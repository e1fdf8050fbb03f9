#include "actors/agent/workspaces.hpp"

#include <algorithm>
#include <ctime>
#include <map>

namespace drover {

constexpr std::string_view temporary_suffix = "@tmp";
constexpr std::string_view lasting_suffix = "@home";

fs::path free_workspace(const fs::path& root, const std::string& job,
                        const std::set<fs::path>& used) {
  fs::path workspace = root / job;
  for (int number = 2; used.contains(workspace); ++number) {
    workspace = root / (job + "@" + std::to_string(number));
  }
  return workspace;
}

fs::path temporary_folder_of(const fs::path& workspace) {
  return workspace.string() + std::string(temporary_suffix);
}

fs::path lasting_folder_of(const fs::path& workspace) {
  return workspace.string() + std::string(lasting_suffix);
}

void prepare_workspace(const fs::path& workspace, bool clean) {
  if (clean) {
    remove_workspace(workspace);
  }
  remove_tree(temporary_folder_of(workspace));
  fs::create_directories(workspace);
  fs::create_directory(temporary_folder_of(workspace));
  fs::last_write_time(workspace, std::time(nullptr));
}

std::vector<fs::path> idle_workspaces(const fs::path& root, Duration age) {
  const std::time_t limit = std::time(nullptr) - age / std::chrono::seconds(1);
  std::multimap<std::time_t, fs::path> by_use;
  for (const auto& entry : fs::directory_iterator(root)) {
    const std::string name = entry.path().filename().string();
    boost::system::error_code gone;
    const std::time_t used = fs::last_write_time(entry.path(), gone);
    if (!gone && used <= limit && !name.ends_with(temporary_suffix) &&
        !name.ends_with(lasting_suffix)) {
      by_use.emplace(used, entry.path());
    }
  }
  std::vector<fs::path> idle;
  for (const auto& [used, workspace] : by_use) {
    idle.push_back(workspace);
  }
  return idle;
}

void remove_workspace(const fs::path& workspace) {
  remove_tree(temporary_folder_of(workspace));
  remove_tree(lasting_folder_of(workspace));
  remove_tree(workspace);
}

}  // namespace drover
