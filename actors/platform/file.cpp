#include "actors/platform/file.hpp"

#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <system_error>

namespace drover {
namespace {

template <class Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) {
    result = call();
  }
  return result;
}

Fd open_descriptor(const fs::path& path, int flags, mode_t mode) {
  return Fd(uninterrupted([&] { return ::open(path.c_str(), flags | O_CLOEXEC, mode); }));
}

std::string read_to_end(const File& file) {
  // Files under /proc and pipes have no size to ask for.
  std::string content;
  std::array<char, 16384> block{};
  while (auto count =
             uninterrupted([&] { return ::read(file.fd(), block.data(), block.size()); })) {
    if (count < 0) {
      throw_errno("cannot read " + file.path().string());
    }
    content.append(block.data(), static_cast<std::size_t>(count));
  }
  return content;
}

File write_beside(const fs::path& path, std::string_view content, mode_t mode) {
  const std::string name = path.string() + ".new";
  ::unlink(name.c_str());  // A draft that was left behind would keep its own mode.
  File draft(name, O_WRONLY | O_CREAT | O_EXCL, mode);
  draft.write(content);
  return draft;
}

}  // namespace

void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

Fd& Fd::operator=(Fd&& other) noexcept {
  if (this != &other) {
    reset();
    fd_ = other.release();
  }
  return *this;
}

void Fd::reset() {
  if (fd_ >= 0) {
    ::close(release());
  }
}

File::File(fs::path path, int flags, mode_t mode)
    : path_(std::move(path)), fd_(open_descriptor(path_, flags, mode)) {
  if (!fd_) {
    throw_errno("cannot open " + path_.string());
  }
}

std::optional<File> File::open_if_exists(const fs::path& path, int flags) {
  if (Fd fd = open_descriptor(path, flags, 0)) {
    return File(path, std::move(fd));
  }
  if (errno != ENOENT) {
    throw_errno("cannot open " + path.string());
  }
  return std::nullopt;
}

std::string File::read_at(std::uint64_t offset, std::size_t count) const {
  std::string bytes(count, '\0');
  std::size_t filled = 0;
  while (filled < count) {
    const auto got = uninterrupted([&] {
      return ::pread(fd(), &bytes[filled], count - filled, static_cast<off_t>(offset + filled));
    });
    if (got < 0) {
      throw_errno("cannot read " + path_.string());
    }
    if (got == 0) {
      break;
    }
    filled += static_cast<std::size_t>(got);
  }
  bytes.resize(filled);
  return bytes;
}

void File::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto put = uninterrupted(
        [&] { return ::pwrite(fd(), bytes.data(), bytes.size(), static_cast<off_t>(offset)); });
    if (put < 0) {
      throw_errno("cannot write " + path_.string());
    }
    bytes.remove_prefix(static_cast<std::size_t>(put));
    offset += static_cast<std::uint64_t>(put);
  }
}

void File::write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const auto put = uninterrupted([&] { return ::write(fd(), bytes.data(), bytes.size()); });
    if (put < 0) {
      throw_errno("cannot write " + path_.string());
    }
    bytes.remove_prefix(static_cast<std::size_t>(put));
  }
}

std::uint64_t File::size() const {
  struct stat status {};
  if (::fstat(fd(), &status) != 0) {
    throw_errno("cannot examine " + path_.string());
  }
  return static_cast<std::uint64_t>(status.st_size);
}

void File::resize(std::uint64_t size) const {
  if (uninterrupted([&] { return ::ftruncate(fd(), static_cast<off_t>(size)); }) != 0) {
    throw_errno("cannot resize " + path_.string());
  }
}

void File::sync() const {
  if (::fdatasync(fd()) != 0) {
    throw_errno("cannot sync " + path_.string());
  }
}

void File::lock() const {
  if (::flock(fd(), LOCK_EX) != 0) {
    throw_errno("cannot lock " + path_.string());
  }
}

bool File::try_lock() const {
  if (::flock(fd(), LOCK_EX | LOCK_NB) == 0) {
    return true;
  }
  if (errno != EWOULDBLOCK) {
    throw_errno("cannot lock " + path_.string());
  }
  return false;
}

Fd memory_file(std::string_view content) {
  Fd file(::memfd_create("drover", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  if (!file || ::fchmod(file.get(), 0600) != 0 ||
      ::pwrite(file.get(), content.data(), content.size(), 0) != std::ssize(content)) {
    throw_errno("cannot make a file in memory");
  }
  return file;
}

bool is_plain_path(std::string_view path) {
  const std::string framed = "/" + std::string(path) + "/";
  const auto lacks = [&](auto part) { return framed.find(part) == std::string::npos; };
  return lacks("//") && lacks("/./") && lacks("/../") && lacks('\0');
}

std::string read_file(const fs::path& path) { return read_to_end(File(path, O_RDONLY)); }

std::optional<std::string> read_file_if_exists(const fs::path& path) {
  const auto file = File::open_if_exists(path);
  return file ? std::optional(read_to_end(*file)) : std::nullopt;
}

void replace_file(const fs::path& path, std::string_view content, mode_t mode) {
  fs::rename(write_beside(path, content, mode).path(), path);
}

void replace_file_durably(const fs::path& path, std::string_view content, mode_t mode) {
  const File draft = write_beside(path, content, mode);
  draft.sync();
  fs::rename(draft.path(), path);
  sync_folder(fs::absolute(path).parent_path());
}

void sync_file_system(const fs::path& folder) {
  if (::syncfs(File(folder, O_RDONLY | O_DIRECTORY).fd()) != 0) {
    throw_errno("cannot sync " + folder.string());
  }
}

void sync_folder(const fs::path& folder) {
  if (::fsync(File(folder, O_RDONLY | O_DIRECTORY).fd()) != 0) {
    throw_errno("cannot sync " + folder.string());
  }
}

void create_folder_durably(const fs::path& folder, mode_t mode) {
  if (fs::is_directory(folder)) {
    return;
  }
  const fs::path parent = fs::absolute(folder).parent_path();
  // To Boost, "a/" is "a/.", and so its parent is the very folder that was meant.
  create_folder_durably(parent, folder.filename() == "." ? mode : 0755);
  if (::mkdir(folder.c_str(), mode) != 0 && !(errno == EEXIST && fs::is_directory(folder))) {
    throw_errno("cannot create " + folder.string());
  }
  sync_folder(parent);
}

}  // namespace drover
