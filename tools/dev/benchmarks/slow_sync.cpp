// Preloaded into a process, this gives it a struggling disk: each sync outside a ramdisk first
// waits for the next of twelve latencies that were traced on an overloaded Jenkins master.
//
//   SYNC_TALLY      a file that grows by one byte for each such sync
//   SYNC_SERIALLY   if set, each sync also waits for the one before it

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <tuple>

namespace {

using Clock = std::chrono::steady_clock;

constexpr std::array latencies_us{109'060, 102'480, 237'830, 232'480, 148'580, 107'190,
                                  788'030, 125'400, 128'260, 130'230, 118'760, 112'790};

Clock::time_point book_a_turn() {
  static std::mutex mutex;
  static std::size_t turn = 0;
  static Clock::time_point idle_at;
  static const bool is_serial = std::getenv("SYNC_SERIALLY") != nullptr;
  static const char* const tally_file = std::getenv("SYNC_TALLY");
  static const int tally =
      tally_file == nullptr ? -1 : ::open(tally_file, O_WRONLY | O_APPEND | O_CLOEXEC);

  std::ignore = ::write(tally, "s", 1);
  const std::lock_guard lock(mutex);
  const auto start = is_serial ? std::max(idle_at, Clock::now()) : Clock::now();
  idle_at = start + std::chrono::microseconds(latencies_us.at(turn++ % latencies_us.size()));
  return idle_at;
}

int sync_slowly(long call, int fd) {
  if (struct statfs disk{}; ::fstatfs(fd, &disk) == 0 && disk.f_type != TMPFS_MAGIC) {
    std::this_thread::sleep_until(book_a_turn());
  }
  return static_cast<int>(::syscall(call, fd));
}

}  // namespace

extern "C" int fsync(int fd) { return sync_slowly(SYS_fsync, fd); }
extern "C" int fdatasync(int fd) { return sync_slowly(SYS_fdatasync, fd); }
extern "C" int syncfs(int fd) noexcept { return sync_slowly(SYS_syncfs, fd); }
