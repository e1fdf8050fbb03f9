#include "actors/agent/shared_workspace.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include "actors/agent/workspaces.hpp"

namespace drover {

namespace {

constexpr std::chrono::seconds longest_ownership = std::chrono::days(30);

File lock_owner(const fs::path& workspace) {
  fs::create_directories(owner_file_of(workspace).parent_path());
  File owner(owner_file_of(workspace), O_RDWR | O_CREAT);
  owner.lock();
  struct stat status {};
  const bool is_deleted = ::fstat(owner.fd(), &status) == 0 && status.st_nlink == 0;
  return is_deleted ? lock_owner(workspace) : std::move(owner);
}

}  // namespace

std::optional<std::vector<SetAside>> enter_shared_workspace(const Plan& plan, bool clean) {
  const File owner = lock_owner(plan.workspace);
  const std::string number = std::to_string(plan.assignment.name.number);
  const bool is_own = read_file(owner.path()) == number && fs::exists(plan.workspace);
  if (!is_own && plan.assignment.workspace.is_used) {
    return std::nullopt;
  }
  std::vector<SetAside> set_aside;
  if (!is_own || clean) {
    set_aside = prepare_workspace(plan.workspace, clean || plan.assignment.workspace.starts_clean);
  }
  fs::create_directories(temporary_folder_of(plan.workspace));
  owner.write_at(0, number);
  owner.resize(number.size());
  return set_aside;
}

void leave_shared_workspace(const fs::path& workspace, std::uint64_t build_number) {
  if (const File owner = lock_owner(workspace);
      read_file(owner.path()) == std::to_string(build_number)) {
    owner.resize(0);
    discard_tree(temporary_folder_of(workspace));
  }
}

bool is_owned(const fs::path& workspace) {
  const fs::path file = owner_file_of(workspace);
  return fs::exists(file) && !fs::is_empty(file) &&
         std::time(nullptr) - fs::last_write_time(file) < longest_ownership.count();
}

void remove_unless_owned(const fs::path& workspace) {
  const auto owner = is_shared(workspace) ? std::optional(lock_owner(workspace)) : std::nullopt;
  if (!is_owned(workspace)) {
    if (owner) {
      owner->resize(0);
    }
    remove_workspace(workspace);
    if (owner) {
      fs::remove(owner->path());
    }
  }
}

}  // namespace drover
