#include "actors/platform/pipe_watcher.hpp"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <tuple>

namespace drover {
namespace {

constexpr std::uint64_t stop_key = 0;

void add_to(const Fd& epoll, const Fd& fd, std::uint64_t key) {
  epoll_event event{.events = EPOLLIN, .data = {.u64 = key}};
  if (::epoll_ctl(epoll.get(), EPOLL_CTL_ADD, fd.get(), &event) != 0) {
    throw_errno("cannot watch a pipe");
  }
}

}  // namespace

PipeWatcher::PipeWatcher()
    : epoll_(::epoll_create1(EPOLL_CLOEXEC)), stop_(::eventfd(0, EFD_CLOEXEC)) {
  add_to(epoll_, stop_, stop_key);
}

PipeWatcher::~PipeWatcher() {
  if (thread_.joinable()) {
    ::eventfd_write(stop_.get(), 1);
    thread_.join();
  }
}

PipeWatcher::Watch PipeWatcher::watch(Fd pipe, Reader reader) {
  const std::lock_guard lock(mutex_);
  const std::uint64_t key = ++last_key_;
  add_to(epoll_, pipe, key);
  watched_.emplace(key, Watched{std::move(pipe), std::move(reader)});
  if (!thread_.joinable()) {
    thread_ = std::thread([this] { run(); });
  }
  drain(key);  // epoll is silent about a named pipe whose writer left before it was opened.
  return {this, [key](PipeWatcher* self) { self->forget(key); }};
}

void PipeWatcher::run() {
  while (true) {
    epoll_event event{};
    if (::epoll_wait(epoll_.get(), &event, 1, -1) == 1) {
      if (event.data.u64 == stop_key) {
        return;
      }
      drain(event.data.u64);
    }
  }
}

void PipeWatcher::drain(std::uint64_t key) {
  const std::lock_guard lock(mutex_);
  std::array<char, 4096> block{};
  while (watched_.contains(key)) {
    const Watched& watched = watched_.at(key);
    const auto count = ::read(watched.pipe.get(), block.data(), block.size());
    if (count < 0 && (errno == EAGAIN || errno == EINTR)) {
      return;
    }
    const Reader reader = watched.reader;
    if (count > 0) {
      reader(std::string(block.data(), static_cast<std::size_t>(count)));
    } else {
      forget(key);
      reader({});
    }
  }
}

void PipeWatcher::forget(std::uint64_t key) {
  const std::lock_guard lock(mutex_);
  if (const auto entry = watched_.extract(key)) {
    ::epoll_ctl(epoll_.get(), EPOLL_CTL_DEL, entry.mapped().pipe.get(), nullptr);
  }
}

Fd open_named_pipe(const fs::path& path, int access) {
  if (::mkfifo(path.c_str(), 0600) != 0 && errno != EEXIST) {
    throw_errno("cannot create " + path.string());
  }
  Fd pipe(::open(path.c_str(), access | O_NONBLOCK | O_CLOEXEC));
  if (!pipe) {
    throw_errno("cannot open " + path.string());
  }
  return pipe;
}

void poke(const Fd& pipe) { std::ignore = ::write(pipe.get(), ".", 1); }

}  // namespace drover
