#include "actors/agent/cache/tool_folder.hpp"

#include <sys/stat.h>

#include <set>

#include "actors/blobs/layout.hpp"
#include "actors/platform/trees.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Kind = ToolEntry::Kind;

/// Tells a copy from a link whose blob has since been dropped as damaged.
constexpr std::time_t copy_time = layout::blob_time + 1;

struct Status : stat {
  explicit Status(const fs::path& path) : stat{} { ::lstat(path.c_str(), this); }

  std::uint32_t mode() const { return st_mode & 07777; }
};

/// The agent must be able to check a file, whatever its mode was.
std::uint32_t mode_of(const ToolEntry& entry) {
  return entry.mode | (entry.kind == Kind::folder ? S_IRUSR | S_IXUSR : S_IRUSR);
}

void set_mode(const fs::path& path, std::uint32_t mode) {
  if (Status(path).mode() != mode && ::chmod(path.c_str(), mode) != 0) {
    throw_errno("cannot set the mode of " + path.string());
  }
}

void clear(const fs::path& path) {
  set_mode(path.parent_path(), Status(path.parent_path()).mode() | S_IRWXU);
  remove_tree(path);
}

void place_folder(const fs::path& path) {
  if (is_pinned(path)) {  // What is beyond it isn't the tool's.
    throw Error(Error::Kind::conflict, path.string() + " is a mount point; unmount it");
  }
  const Status status(path);
  if (!S_ISDIR(status.st_mode)) {
    clear(path);
    fs::create_directory(path);
  } else {
    set_mode(path, status.mode() | S_IRUSR | S_IXUSR);
  }
}

void place_link(const fs::path& path, const fs::path& target) {
  const fs::path text = target.lexically_relative(path.parent_path());
  if (!S_ISLNK(Status(path).st_mode) || fs::read_symlink(path) != text) {
    clear(path);
    fs::create_symlink(text, path);
  }
}

void place_file(const fs::path& path, const ToolEntry& entry, const fs::path& blob) {
  const Status status(path);
  const bool is_copy = status.st_mtime == copy_time;
  if (S_ISREG(status.st_mode) && status.mode() == mode_of(entry) &&
      static_cast<std::uint64_t>(status.st_size) == entry.size &&
      (is_copy || (entry.has_blob() && status.st_ino == Status(blob).st_ino))) {
    return;
  }
  clear(path);
  // Links share their mode, so a blob that another file has with another mode must be copied.
  if (const Status shared(blob);
      entry.has_blob() && (shared.st_nlink == 1 || shared.mode() == mode_of(entry))) {
    set_mode(blob, mode_of(entry));
    boost::system::error_code failure;
    fs::create_hard_link(blob, path, failure);
    if (!failure) {
      return;
    }
  }
  if (entry.has_blob()) {
    fs::copy_file(blob, path);
  } else {
    const File empty(path, O_WRONLY | O_CREAT | O_EXCL);
  }
  set_mode(path, mode_of(entry));
  fs::last_write_time(path, copy_time);
}

void remove_strangers(const fs::path& root, const ToolListing& listing) {
  std::set<std::string> known;
  std::vector<fs::path> folders{root};
  for (const ToolEntry& entry : listing) {
    known.insert((root / entry.path).string());
    if (entry.kind == Kind::folder) {
      folders.push_back(root / entry.path);
    }
  }
  for (const fs::path& folder : folders) {
    for (const fs::path& item : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
      if (!known.contains(item.string())) {
        clear(item);
      }
    }
  }
}

void put_right(const fs::path& folder, const ToolListing& listing, const fs::path& blobs,
               bool is_unused) {
  place_folder(folder);
  for (const ToolEntry& entry : listing) {
    const fs::path path = folder / entry.path;
    switch (entry.kind) {
      case Kind::folder:
        place_folder(path);
        break;
      case Kind::link:
        place_link(path, folder / entry.target);
        break;
      case Kind::file:
        place_file(path, entry, blobs / entry.digest.hex() / layout::data);
        break;
    }
  }
  if (is_unused) {
    remove_strangers(folder, listing);
  }
  for (const ToolEntry& entry : listing) {
    if (entry.kind == Kind::folder) {
      set_mode(folder / entry.path, mode_of(entry));
    }
  }
}

}  // namespace

fs::path tool_folder_in(const fs::path& cache, const ToolVersion& tool) {
  return cache / "v1" / "tools" / (tool.name + "-" + tool.listing.hex().substr(0, 16));
}

void lay_out_tool(const fs::path& folder, const ToolListing& listing, const fs::path& blobs,
                  bool is_unused) {
  fs::create_directories(folder.parent_path());
  if (!result_of([&] { put_right(folder, listing, blobs, is_unused); })) {
    if (is_unused) {  // A build has left what can't be deleted.
      discard_tree(folder);
    }
    put_right(folder, listing, blobs, is_unused);
  }
}

}  // namespace drover
