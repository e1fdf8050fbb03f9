#include "actors/platform/trees.hpp"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <memory>
#include <system_error>

namespace drover {
namespace {

constexpr std::string_view aside_prefix = ".aside-";

bool has_attribute(int folder, const char* name, std::uint64_t any_of) {
  struct statx status {};
  return ::statx(folder, name, AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH, 0, &status) == 0 &&
         (status.stx_attributes & any_of) != 0;
}

/// Walks by descriptors, and holds one at a time, so neither depth nor the length of a path stops
/// it.
///
/// It enters a folder only after rmdir has said that it isn't empty. Of a mount point the kernel
/// says that it is busy instead, even of a bind mount of the same file system, which stat can't
/// tell.
class Remover {
 public:
  explicit Remover(fs::path root) : root_(std::move(root)) {}

  void run() {
    if (remove(AT_FDCWD, root_.c_str()) == ENOTEMPTY && enter(AT_FDCWD, root_.c_str())) {
      while (!levels_.empty()) {
        step();
      }
    }
    if (fault_) {
      throw std::system_error(*fault_);
    }
  }

 private:
  struct Level {
    std::string name;
    ino_t inode = 0;
    std::vector<std::string> folders;  ///< Those that are still to be emptied.
  };

  /// Returns errno, which is noted as a fault unless the entry is a folder that isn't empty.
  int remove(int folder, const char* name) {
    if (::unlinkat(folder, name, 0) == 0 ||
        (errno == EISDIR && ::unlinkat(folder, name, AT_REMOVEDIR) == 0) || errno == ENOENT ||
        errno == ENOTDIR) {
      return 0;
    }
    const int fault = errno == EEXIST ? ENOTEMPTY : errno;
    if (fault != ENOTEMPTY) {
      note(name, fault);
    }
    return fault;
  }

  bool enter(int parent, const char* name) {
    constexpr int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
    Fd folder(::openat(parent, name, flags));
    if (!folder && errno == EACCES && ::fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW) == 0) {
      folder = Fd(::openat(parent, name, flags));
    }
    struct stat status {};
    if (!folder || ::fstat(folder.get(), &status) != 0) {
      note(name, errno);
      return false;
    }
    if (has_attribute(folder.get(), "", STATX_ATTR_MOUNT_ROOT)) {  // Mounted since rmdir was tried.
      note(name, EBUSY);
      return false;
    }
    // One that can't be searched has no way back up.
    if ((status.st_mode & S_IRWXU) != S_IRWXU) {
      ::fchmod(folder.get(), S_IRWXU);
    }
    if (::faccessat(folder.get(), ".", X_OK, 0) != 0) {
      note(name, errno);
      return false;
    }
    levels_.push_back({name, status.st_ino});
    current_ = std::move(folder);
    remove_entries();
    return true;
  }

  void remove_entries() {
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(
        ::fdopendir(::fcntl(current_.get(), F_DUPFD_CLOEXEC, 0)), ::closedir);
    while (const dirent* entry = listing ? ::readdir(listing.get()) : nullptr) {
      const std::string name = entry->d_name;
      if (name != "." && name != ".." && remove(current_.get(), name.c_str()) == ENOTEMPTY) {
        levels_.back().folders.push_back(name);
      }
    }
  }

  void step() {
    if (auto& folders = levels_.back().folders; !folders.empty()) {
      const std::string name = std::move(folders.back());
      folders.pop_back();
      enter(current_.get(), name.c_str());
      return;
    }
    const std::string name = std::move(levels_.back().name);
    levels_.pop_back();
    if (!levels_.empty()) {
      climb();
    }
    if (remove(levels_.empty() ? AT_FDCWD : current_.get(), name.c_str()) == ENOTEMPTY) {
      note(name, ENOTEMPTY);
    }
  }

  void climb() {
    current_ = Fd(::openat(current_.get(), "..", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    struct stat status {};
    if (::fstat(current_.get(), &status) != 0 || status.st_ino != levels_.back().inode) {
      throw std::system_error(
          EAGAIN, std::generic_category(),
          "something moved a folder in " + root_.string() + " during its removal");
    }
  }

  /// The first fault is the one that is reported. All that can be removed still is.
  void note(const std::string& name, int fault) {
    if (fault_) {
      return;
    }
    constexpr std::size_t longest_shown = 1000;
    std::string path;
    for (const Level& level : levels_) {
      path += path.size() < longest_shown ? level.name + "/" : "";
    }
    fault_.emplace(
        fault, std::generic_category(),
        (fault == EBUSY ? "cannot remove the mount point " : "cannot remove ") + path + name);
  }

  fs::path root_;
  Fd current_;
  std::vector<Level> levels_;
  std::optional<std::system_error> fault_;
};

}  // namespace

void remove_tree(const fs::path& root) { Remover(root).run(); }

std::optional<SetAside> discard_tree(const fs::path& root) {
  try {
    remove_tree(root);
    return std::nullopt;
  } catch (const std::system_error& fault) {
    const auto now = std::chrono::system_clock::now().time_since_epoch().count();
    const fs::path aside =
        root.parent_path() / fmt::format("{}{:x}-{}", aside_prefix, now, root.filename().string());
    if (is_set_aside(root) || ::rename(root.c_str(), aside.c_str()) != 0) {
      throw;
    }
    return SetAside{aside, fault.what()};
  }
}

bool is_set_aside(const fs::path& path) {
  return path.filename().string().starts_with(aside_prefix);
}

std::vector<fs::path> set_aside_in(const fs::path& folder) {
  std::vector<fs::path> found;
  boost::system::error_code unreadable;
  for (fs::directory_iterator entry(folder, unreadable), end; !unreadable && entry != end;
       entry.increment(unreadable)) {
    if (is_set_aside(entry->path())) {
      found.push_back(entry->path());
    }
  }
  return found;
}

bool is_pinned(const fs::path& path) {
  return has_attribute(AT_FDCWD, path.c_str(),
                       STATX_ATTR_MOUNT_ROOT | STATX_ATTR_IMMUTABLE | STATX_ATTR_APPEND);
}

}  // namespace drover
