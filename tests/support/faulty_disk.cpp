// A library for LD_PRELOAD that breaks the disk under the folder $FAULTY_FOLDER, for SQLite too.
// While FOLDER.full exists, writes fail with ENOSPC. While FOLDER.unsyncable does, syncs fail with
// EIO. While FOLDER.slow does, each sync takes 120 ms more.

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <string>

namespace {

struct Fault {
  const char* suffix;
  int error;
};
constexpr Fault full{".full", ENOSPC};
constexpr Fault unsyncable{".unsyncable", EIO};
constexpr Fault slow{".slow", 0};

bool is_within(const std::string& folder, int fd) {
  std::array<char, PATH_MAX> path{};
  const std::string link = "/proc/self/fd/" + std::to_string(fd);
  return ::readlink(link.c_str(), path.data(), path.size() - 1) > 0 &&
         (std::string(path.data()) + "/").starts_with(folder + "/");
}

/// Sets errno if it does.
bool strikes(const Fault& fault, int fd) {
  static const char* const folder = std::getenv("FAULTY_FOLDER");
  const int earlier_error = errno;
  const bool does = folder != nullptr &&
                    ::access((std::string(folder) + fault.suffix).c_str(), F_OK) == 0 &&
                    is_within(folder, fd);
  errno = does ? fault.error : earlier_error;
  return does;
}

bool fails_to_sync(int fd) {
  if (strikes(slow, fd)) {
    ::usleep(120'000);
  }
  return strikes(unsyncable, fd);
}

template <class Function>
Function* real(const char* name) {
  return reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved.
extern "C" {

ssize_t write(int fd, const void* bytes, size_t count) {
  static auto* const next = real<decltype(write)>("write");
  return strikes(full, fd) ? -1 : next(fd, bytes, count);
}

ssize_t pwrite(int fd, const void* bytes, size_t count, off_t offset) {
  static auto* const next = real<decltype(pwrite)>("pwrite");
  return strikes(full, fd) ? -1 : next(fd, bytes, count, offset);
}

ssize_t pwrite64(int fd, const void* bytes, size_t count, off64_t offset) {
  static auto* const next = real<decltype(pwrite64)>("pwrite64");
  return strikes(full, fd) ? -1 : next(fd, bytes, count, offset);
}

int fsync(int fd) {
  static auto* const next = real<decltype(fsync)>("fsync");
  return fails_to_sync(fd) ? -1 : next(fd);
}

int syncfs(int fd) noexcept {
  static auto* const next = real<int(int)>("syncfs");
  return fails_to_sync(fd) ? -1 : next(fd);
}

int fdatasync(int fd) {
  static auto* const next = real<decltype(fdatasync)>("fdatasync");
  return fails_to_sync(fd) ? -1 : next(fd);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
