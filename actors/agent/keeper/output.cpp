#include "actors/agent/keeper/output.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include "actors/platform/diagnostics.hpp"

namespace drover {

/// A larger pipe is hardly faster, and all of a user's pipes share a quota.
constexpr int pipe_size = 256 * kibibyte;
constexpr std::size_t own_line_limit = 2000;

BuildOutput::BuildOutput(const fs::path& spool, std::uint64_t spool_limit, std::uint64_t log_limit)
    : spool_(spool, spool_limit), log_limit_(log_limit), block_(pipe_size) {
  ::fcntl(pipe_.read.get(), F_SETPIPE_SZ, pipe_size);
  ::fcntl(pipe_.read.get(), F_SETFL, O_NONBLOCK);
}

bool BuildOutput::pump() {
  const ByteOffset before = spool_.end();
  if (is_stalled()) {
    unwritten_.erase(0, spool_.append(unwritten_));
  } else if (const std::string_view bytes = read(block_.size()); !bytes.empty()) {
    unwritten_ = bytes.substr(spool_.append(bytes));
  }
  return spool_.end() != before;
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
  std::string_view bytes(block_.data(), static_cast<std::size_t>(count));
  if (const std::uint64_t room = log_limit_ - std::min(taken_, log_limit_); bytes.size() > room) {
    bytes = bytes.substr(0, room);
    passed_limit_ = true;
  }
  taken_ += bytes.size();
  at_line_start_ = bytes.empty() ? at_line_start_ : bytes.back() == '\n';
  return bytes;
}

void BuildOutput::say(const std::string& text) {
  add_line("[drover] " + printable(text.substr(0, own_line_limit)) + "\n");
}

void BuildOutput::add_line(const std::string& line) {
  if (!discarding_) {
    const std::string text = (std::exchange(at_line_start_, true) ? "" : "\n") + line;
    unwritten_ += text;
    taken_ += text.size();
  }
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
