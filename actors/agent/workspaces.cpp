#include "actors/agent/workspaces.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <ctime>
#include <map>

#include "actors/node/workspace_name.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto concurrent = "-more";
constexpr auto shared = "-shared";
constexpr auto spare = "-spare";
constexpr auto temporary = "-tmp";
constexpr auto lasting = "-home";
constexpr auto old_temporary_suffix = "@tmp";

fs::path beside(const fs::path& workspace, const char* folder) {
  return workspace.parent_path() / folder / workspace.filename();
}

/// Each folder that may hold workspaces.
std::vector<fs::path> shelves_of(const fs::path& root) {
  std::vector<fs::path> shelves;
  for (fs::path shelf : {root, root / concurrent, root / shared}) {
    for (boost::system::error_code unreadable; fs::is_directory(shelf, unreadable);
         shelf /= spare) {
      shelves.push_back(shelf);
    }
  }
  return shelves;
}

void discard(const fs::path& tree, std::vector<SetAside>& set_aside) {
  if (auto left = discard_tree(tree)) {
    set_aside.push_back(std::move(*left));
  }
}

/// A build may have replaced its workspace with anything, or given it to another user.
bool can_build_in(const fs::path& workspace) {
  const auto is_writable = [&] {
    return ::access((workspace / ".").c_str(), R_OK | W_OK | X_OK) == 0;
  };
  return is_writable() || (fs::is_directory(fs::symlink_status(workspace)) &&
                           ::chmod(workspace.c_str(), 0755) == 0 && is_writable());
}

void make_folder(const fs::path& folder) {
  boost::system::error_code fault;
  fs::create_directories(folder, fault);
  if (fault) {
    throw std::system_error(fault.value(), std::generic_category(),
                            "cannot create " + folder.string());
  }
}

}  // namespace

fs::path unused_workspace(const fs::path& root, const std::string& job,
                          const std::set<fs::path>& used) {
  fs::path workspace = root / job;
  for (int number = 2; used.contains(workspace); ++number) {
    workspace = root / concurrent / fmt::format("{}-{}", job, number);
  }
  return workspace;
}

fs::path shared_workspace(const fs::path& root, const std::string& job, std::uint32_t slot) {
  return root / shared / fmt::format("{}-{}", job, slot);
}

bool is_shared(const fs::path& workspace) {
  return first_choice_of(workspace).parent_path().filename() == shared;
}

fs::path owner_file_of(const fs::path& workspace) {
  return beside(first_choice_of(workspace), "-owner");
}

fs::path usable_workspace(fs::path workspace, bool clean) {
  // An operator may have mounted a disk as a workspace, which is fine unless it must be emptied.
  while (is_pinned(temporary_folder_of(workspace)) ||
         (clean && is_pinned(lasting_folder_of(workspace))) ||
         (is_pinned(workspace) && (clean || ::access(workspace.c_str(), W_OK) != 0))) {
    workspace = beside(workspace, spare);
  }
  return workspace;
}

fs::path first_choice_of(const fs::path& workspace) {
  fs::path shelf = workspace.parent_path();
  while (shelf.filename() == spare) {
    shelf = shelf.parent_path();
  }
  return shelf / workspace.filename();
}

fs::path temporary_folder_of(const fs::path& workspace) { return beside(workspace, temporary); }

fs::path old_temporary_folder_of(const fs::path& workspace) {
  return workspace.string() + old_temporary_suffix;
}

fs::path lasting_folder_of(const fs::path& workspace) { return beside(workspace, lasting); }

std::vector<SetAside> prepare_workspace(const fs::path& workspace, bool clean) {
  std::vector<SetAside> set_aside;
  if (clean || !can_build_in(workspace)) {
    set_aside = remove_workspace(workspace);
  } else {
    discard(temporary_folder_of(workspace), set_aside);
  }
  make_folder(workspace);
  make_folder(temporary_folder_of(workspace));
  ::utimensat(AT_FDCWD, workspace.c_str(), nullptr, 0);
  return set_aside;
}

std::vector<fs::path> idle_workspaces(const fs::path& root, Duration age) {
  const std::time_t limit = std::time(nullptr) - age / std::chrono::seconds(1);
  std::multimap<std::time_t, fs::path> by_use;
  for (const fs::path& shelf : shelves_of(root)) {
    for (const fs::path& entry : fs::directory_iterator(shelf)) {
      const std::string name = entry.filename().string();
      boost::system::error_code gone;
      const std::time_t used = fs::last_write_time(entry, gone);
      if (!gone && used <= limit && !name.starts_with('-') &&
          !name.ends_with(old_temporary_suffix) && !is_set_aside(entry)) {
        by_use.emplace(used, entry);
      }
    }
  }
  std::vector<fs::path> idle;
  for (const auto& [used, workspace] : by_use) {
    idle.push_back(workspace);
  }
  return idle;
}

std::vector<fs::path> workspaces_of(const fs::path& root, const std::string& job) {
  std::vector<fs::path> found = idle_workspaces(root, -std::chrono::days(1));  // Any age.
  std::erase_if(found, [&](const fs::path& workspace) {
    const std::string name = workspace.filename().string();
    const bool is_numbered = first_choice_of(workspace).parent_path() != root;
    return !is_workspace_name_of(job, is_numbered ? name.substr(0, name.rfind('-')) : name);
  });
  return found;
}

std::vector<SetAside> remove_workspace(const fs::path& workspace) {
  std::vector<SetAside> set_aside;
  result_of([&] { discard(old_temporary_folder_of(workspace), set_aside); });  // No build needs it.
  for (const fs::path& tree :
       {workspace, lasting_folder_of(workspace), temporary_folder_of(workspace)}) {
    discard(tree, set_aside);
  }
  return set_aside;
}

std::vector<fs::path> set_aside_workspaces(const fs::path& root) {
  std::vector<fs::path> found;
  for (const fs::path& shelf : shelves_of(root)) {
    for (const fs::path& folder : {shelf, shelf / temporary, shelf / lasting}) {
      std::ranges::move(set_aside_in(folder), std::back_inserter(found));
    }
    // The workspace that a spare stands in for is as much in need of an operator.
    for (boost::system::error_code none;
         const fs::path& entry : fs::directory_iterator(shelf / spare, none)) {
      for (const fs::path& tree :
           {shelf / entry.filename(), temporary_folder_of(shelf / entry.filename())}) {
        if (is_pinned(tree)) {
          found.push_back(tree);
        }
      }
    }
  }
  return found;
}

}  // namespace drover
