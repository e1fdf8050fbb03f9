// Descriptors and whole-file operations. Everything here blocks, so actors call it through a pool.
// A failure throws std::system_error, whose text names the operation and the path.
#pragma once

#include <fcntl.h>

#include <boost/filesystem.hpp>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace drover {

namespace fs = boost::filesystem;

/// Throws errno as "`what`: reason".
[[noreturn]] void throw_errno(const std::string& what);

/// Owns one descriptor.
class Fd {
 public:
  Fd() = default;
  explicit Fd(int fd) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(other.release()) {}
  Fd& operator=(Fd&& other) noexcept;
  ~Fd() { reset(); }

  int get() const { return fd_; }
  int release() { return std::exchange(fd_, -1); }
  void reset();
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_ = -1;
};

/// An open file that knows its path, for error messages. Children never inherit it.
class File {
 public:
  File(fs::path path, int flags, mode_t mode = 0644);
  static std::optional<File> open_if_exists(const fs::path& path, int flags = O_RDONLY);

  /// Returns fewer than `count` bytes only at the end of the file.
  std::string read_at(std::uint64_t offset, std::size_t count) const;
  void write_at(std::uint64_t offset, std::string_view bytes) const;
  /// Writes at the descriptor's own position.
  void write(std::string_view bytes) const;
  std::uint64_t size() const;
  void resize(std::uint64_t size) const;
  /// Makes the content and the length durable, but not the file's entry in its folder.
  void sync() const;
  /// Takes an exclusive lock that lasts until the file is closed. False if another holds it.
  bool try_lock() const;
  /// The same, but waits for it.
  void lock() const;

  int fd() const { return fd_.get(); }
  const fs::path& path() const { return path_; }

 private:
  File(fs::path path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  fs::path path_;
  Fd fd_;
};

/// A file that is never on a disk, and that only its owner may read. It can be sealed.
Fd memory_file(std::string_view content);

/// Whether the path stays below any folder that it is joined to: no part is empty, "." or "..".
bool is_plain_path(std::string_view path);

std::string read_file(const fs::path& path);
std::optional<std::string> read_file_if_exists(const fs::path& path);

/// Readers see the old content or the new, never a part. A power cut may lose the new. For one
/// writer at a time.
void replace_file(const fs::path& path, std::string_view content, mode_t mode = 0644);
/// As replace_file, and the new content survives a power cut.
void replace_file_durably(const fs::path& path, std::string_view content, mode_t mode = 0644);

void sync_folder(const fs::path& folder);
/// All of the file system that holds the folder, with whatever other programs have written.
void sync_file_system(const fs::path& folder);
/// Creates a folder and its missing parents, so that they survive a power cut.
void create_folder_durably(const fs::path& folder, mode_t mode = 0755);
/// Removes a tree even if it holds read-only folders, as builds leave them. Follows no link.
void remove_tree(const fs::path& root);

}  // namespace drover
