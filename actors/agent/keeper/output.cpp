#include "actors/agent/keeper/output.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "actors/platform/diagnostics.hpp"

namespace drover {

/// All of a user's pipes share a quota, so only a build that prints a flood gets the larger one.
constexpr int usual_pipe_size = 64 * kibibyte;
constexpr int flood_pipe_size = mebibyte;
constexpr std::uint64_t flood_size = 4 * mebibyte;
/// Steps write a few kilobytes at a time. Waking four threads for each write costs more than all
/// the copying, so writes that follow this closely are left to gather in the pipe.
constexpr std::chrono::microseconds gathering_time{500};
constexpr std::size_t own_line_limit = 2000;
constexpr std::chrono::seconds line_patience{1};

BuildOutput::BuildOutput(const fs::path& spool, std::uint64_t spool_limit, std::uint64_t log_limit,
                         const Variables& secrets)
    : spool_(spool, spool_limit),
      log_limit_(log_limit),
      masker_(secrets),
      block_(usual_pipe_size),
      pipe_size_(block_.size()) {
  ::fcntl(pipe_.read.get(), F_SETFL, O_NONBLOCK);
}

File BuildOutput::open_sink() const {
  ::fchmod(pipe_.write.get(), S_IRUSR | S_IWUSR);
  return {"/proc/self/fd/" + std::to_string(pipe_.write.get()), O_WRONLY};
}

bool BuildOutput::pump() {
  const ByteOffset before = spool_.end();
  if (is_stalled()) {
    unwritten_.erase(0, spool_.append(unwritten_));
  } else {
    gather();
    const std::string_view bytes = read(block_.size());
    unwritten_ = bytes.substr(spool_.append(bytes));
    is_behind_ = bytes.size() >= pipe_size_ / 2;
    add_waiting_line();
  }
  return spool_.end() != before;
}

void BuildOutput::gather() {
  if (taken_ > flood_size && block_.size() < flood_pipe_size) {
    ::fcntl(pipe_.read.get(), F_SETPIPE_SZ, flood_pipe_size);
    pipe_size_ = static_cast<std::size_t>(::fcntl(pipe_.read.get(), F_GETPIPE_SZ));
    block_.resize(flood_pipe_size);
  }
  if (!is_behind_) {
    std::this_thread::sleep_until(last_read_ + gathering_time);
  }
  last_read_ = std::chrono::steady_clock::now();
}

void BuildOutput::collect() {
  int waiting = 0;
  ::ioctl(pipe_.read.get(), FIONREAD, &waiting);
  for (auto left = static_cast<std::size_t>(waiting); left > 0;) {
    const std::size_t count = std::min(left, block_.size());
    unwritten_ += read(count);
    left -= count;
  }
}

std::string_view BuildOutput::read(std::size_t most) {
  const auto count = ::read(pipe_.read.get(), block_.data(), most);
  if (count <= 0 || discarding_) {
    return {};
  }
  return within_limit(masker_.pass({block_.data(), static_cast<std::size_t>(count)}));
}

std::string_view BuildOutput::within_limit(std::string_view bytes) {
  if (const std::uint64_t room = log_limit_ - std::min(taken_, log_limit_); bytes.size() > room) {
    bytes = bytes.substr(0, room);
    passed_limit_ = true;
  }
  taken_ += bytes.size();
  at_line_start_ = bytes.empty() ? at_line_start_ : bytes.back() == '\n';
  return bytes;
}

std::string BuildOutput::own_line(const std::string& text) {
  return "[drover] " + printable(masked(text).substr(0, own_line_limit)) + "\n";
}

void BuildOutput::say(const std::string& text) { add_line(own_line(text)); }

void BuildOutput::say_between_lines(const std::string& text) {
  waiting_line_ += own_line(text);
  waits_until_ = std::chrono::steady_clock::now() + line_patience;
  add_waiting_line();
}

void BuildOutput::add_waiting_line() {
  if (has_waiting_line() && (at_line_start_ || std::chrono::steady_clock::now() >= waits_until_)) {
    // What the masker holds stays there, as it may be the start of a secret.
    waiting_line_.insert(0, std::exchange(at_line_start_, true) ? "" : "\n");
    taken_ += waiting_line_.size();
    unwritten_ += std::exchange(waiting_line_, {});
  }
}

void BuildOutput::add_line(const std::string& line) {
  if (!discarding_) {
    unwritten_ += within_limit(masker_.flush());
    const std::string text =
        (std::exchange(at_line_start_, true) ? "" : "\n") + std::exchange(waiting_line_, {}) + line;
    unwritten_ += text;
    taken_ += text.size();
  }
}

ByteOffset BuildOutput::next_line() {
  add_line("");
  return ByteOffset{taken_};
}

void BuildOutput::discard() {
  discarding_ = true;
  unwritten_.clear();
}

void BuildOutput::leave_drain() {
  pipe_.write.reset();
  if (::fork() == 0) {
    ::dup2(pipe_.read.get(), STDIN_FILENO);
    ::close_range(STDERR_FILENO + 1, ~0U, 0);
    ::fcntl(STDIN_FILENO, F_SETFL, 0);
    while (::read(STDIN_FILENO, block_.data(), block_.size()) > 0) {
    }
    ::_exit(0);
  }
}

}  // namespace drover
