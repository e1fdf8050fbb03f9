#include "actors/jvm/java_guard.hpp"

#include <unistd.h>

#include <tuple>

#include "actors/jvm/layout.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "messages/ids.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t slice_size = 8 * mebibyte;
/// A cache that restarts forgets what it was asked.
constexpr auto ask_interval = 1s;

}  // namespace

JavaGuard::Clock::duration JavaGuard::safe_patience() {
  const auto setting =
      result_of([] { return std::stoi(read_file("/proc/sys/fs/lease-break-time")); });
  const Clock::duration break_time = setting && setting.value() > 0 ? setting.value() * 1s : 45s;
  return break_time / 2;
}

void JavaGuard::add(const JavaLaunch& launch) {
  for (const Placeholder& placeholder : launch.placeholders) {
    Guarded guarded{placeholder, launch.folder, File(placeholder.path, O_RDWR)};
    if (::fcntl(guarded.file.fd(), F_SETLEASE, F_WRLCK) != 0) {
      guarded.hold_from = Clock::now();  // Nothing would stop a reader, so the jar must come first.
    }
    guarded_.push_back(std::move(guarded));
  }
}

JavaGuard::Advice JavaGuard::attend() {
  Advice advice;
  guarded_.remove_if([&](Guarded& guarded) {
    if (!guarded.hold_from) {
      if (::fcntl(guarded.file.fd(), F_GETLEASE) == F_WRLCK) {
        return false;
      }
      guarded.hold_from = Clock::now() + patience_;
    }
    // What fails, as on a full disk, is tried again: the opener must not see half a jar.
    if (const auto done = result_of([&] { return advance(guarded); }); done && done.value()) {
      ::fcntl(guarded.file.fd(), F_SETLEASE, F_UNLCK);
      return true;
    }
    advice.waiting = true;
    advice.hold = advice.hold || Clock::now() >= *guarded.hold_from;
    return false;
  });
  return advice;
}

bool JavaGuard::advance(Guarded& guarded) {
  const fs::path jar_folder = guarded.placeholder.jar_folder;
  if (fs::exists(jar_folder / layout::whole)) {
    const File data(jar_folder / layout::data, O_RDONLY);
    const std::string slice = data.read_at(guarded.filled, slice_size);
    guarded.file.write_at(guarded.filled, slice);
    guarded.filled += slice.size();
    fs::last_write_time(guarded.file.path(), layout::blob_time);
    return guarded.filled >= data.size();
  }
  if (fs::exists(guarded.step_folder / layout::failure)) {
    guarded.file.resize(0);
    return true;
  }
  if (Clock::now() >= guarded.ask_at) {
    guarded.ask_at = Clock::now() + ask_interval;
    const Fd requests = open_named_pipe(guarded.step_folder / layout::requests, O_RDWR);
    const std::string request = layout::Record{.tag = guarded.placeholder.jar}.encode();
    std::ignore = ::write(requests.get(), request.data(), request.size());
  }
  return false;
}

}  // namespace drover
