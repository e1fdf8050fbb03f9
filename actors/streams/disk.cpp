#include "actors/streams/disk.hpp"

#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>

#include "actors/platform/process.hpp"
#include "messages/ids.hpp"

namespace drover {
namespace {

constexpr std::uint64_t cached_tail = 32 * mebibyte;

class RealFile final : public DiskFile {
 public:
  explicit RealFile(File file) : file_(std::move(file)) {}

  std::string read_at(std::uint64_t offset, std::size_t count) override {
    return file_.read_at(offset, count);
  }
  void write_at(std::uint64_t offset, std::string_view bytes) override {
    file_.write_at(offset, bytes);
  }
  std::uint64_t size() override { return file_.size(); }
  void resize(std::uint64_t size) override { file_.resize(size); }
  void sync() override {
    const std::uint64_t size = file_.size();
    file_.sync();
    keep_only_tail(size);
  }

  /// The first call reports the file's own write errors, and the second fails once the file system
  /// has shut itself down, after which syncfs succeeds without writing.
  void check_writes() override {
    if (::sync_file_range(file_.fd(), 0, 0, SYNC_FILE_RANGE_WAIT_AFTER) != 0 ||
        ::futimens(file_.fd(), nullptr) != 0) {
      throw_errno("cannot sync " + file_.path().string());
    }
    keep_only_tail(file_.size());
  }

  bool try_lock() override { return file_.try_lock(); }

  bool is_deleted() override {
    struct stat status {};
    if (::fstat(file_.fd(), &status) != 0) {
      throw_errno("cannot examine " + file_.path().string());
    }
    return status.st_nlink == 0;
  }

 private:
  /// A huge log would push everything else out of the page cache. Followers want only its tail.
  void keep_only_tail(std::uint64_t size) const {
    if (size > cached_tail) {
      ::posix_fadvise(file_.fd(), 0, static_cast<off_t>(size - cached_tail), POSIX_FADV_DONTNEED);
    }
  }

  File file_;
};

class RealDisk final : public Disk {
 public:
  std::unique_ptr<DiskFile> open(const fs::path& file) override {
    return std::make_unique<RealFile>(File(file, O_RDWR | O_CREAT));
  }

  std::unique_ptr<DiskFile> open_to_read(const fs::path& file) override {
    auto found = File::open_if_exists(file);
    return found ? std::make_unique<RealFile>(std::move(*found)) : nullptr;
  }

  bool make_folder(const fs::path& folder) override {
    boost::system::error_code failure;
    const bool is_new = fs::create_directories(folder, failure);
    if (failure) {
      throw std::system_error(failure.value(), std::generic_category(),
                              "cannot create " + folder.string());
    }
    return is_new;
  }

  void make_private_folder(const fs::path& folder) override {
    make_folder(fs::absolute(folder).parent_path());
    struct stat status {};
    if ((::mkdir(folder.c_str(), 0700) != 0 && errno != EEXIST) ||
        ::lstat(folder.c_str(), &status) != 0) {
      throw_errno("cannot create " + folder.string());
    }
    if (!S_ISDIR(status.st_mode) || status.st_uid != ::geteuid()) {
      throw std::runtime_error(folder.string() + " is not a folder that this user owns");
    }
  }

  void sync_folder(const fs::path& folder) override { drover::sync_folder(folder); }
  void sync_all(const fs::path& folder) override { sync_file_system(folder); }

  /// Under FUSE, syncfs may return before anything is durable, and an overlay hides write errors.
  bool is_synced_with(const fs::path& folder, const fs::path& other) override {
    struct statfs kind {};
    struct stat first {};
    struct stat second {};
    return ::statfs(folder.c_str(), &kind) == 0 && ::stat(folder.c_str(), &first) == 0 &&
           ::stat(other.c_str(), &second) == 0 && first.st_dev == second.st_dev &&
           (kind.f_type == EXT4_SUPER_MAGIC || kind.f_type == XFS_SUPER_MAGIC ||
            kind.f_type == BTRFS_SUPER_MAGIC);
  }

  std::vector<std::string> list(const fs::path& folder) override {
    std::vector<std::string> names;
    if (fs::exists(folder)) {
      for (const auto& entry : fs::directory_iterator(folder)) {
        names.push_back(entry.path().filename().string());
      }
    }
    return names;
  }

  void remove(const fs::path& path) override { remove_tree(path); }
  std::uint64_t free_bytes(const fs::path& folder) override { return fs::space(folder).available; }
  std::string boot() override { return boot_id(); }
};

}  // namespace

Disk& real_disk() {
  static RealDisk disk;
  return disk;
}

}  // namespace drover
