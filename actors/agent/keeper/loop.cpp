#include "actors/agent/keeper/loop.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "actors/platform/watcher.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {

using namespace std::chrono_literals;

constexpr Duration busy_wait = 5ms;

Outcome log_limit_outcome(const Job& job) {
  return Outcome::fault(fmt::format("the log passed its limit of {}; the job's log.limit sets it",
                                    describe_size(job.log_limit)));
}

KeeperLoop::KeeperLoop(const BuildFolder& folder, const Plan& plan, const Job& job,
                       BuildOutput& output, BuildProcesses& processes)
    : folder_(folder),
      plan_(plan),
      job_(job),
      output_(output),
      processes_(processes),
      control_(open_named_pipe(folder.control(), O_RDWR)) {}

void KeeperLoop::wait_until(const std::function<bool()>& condition) {
  if (output_.is_stalled()) {
    pump();
  }
  while (!condition()) {
    wait(patience());
  }
}

void KeeperLoop::wait(Duration longest) {
  std::array<pollfd, 3> sources{
      {{output_.source(), POLLIN, 0}, {signals_.get(), POLLIN, 0}, {control_.get(), POLLIN, 0}}};
  ::poll(sources.data(), sources.size(), static_cast<int>(longest.count()));
  const auto& [output, signals, control] = sources;
  write_news();
  if (output.revents != 0 || output_.is_stalled()) {
    pump();
  }
  if (signals.revents != 0) {
    read_signals();
  }
  if (control.revents != 0) {
    read_orders();
  }
  if (signals.revents != 0 || advice_.waiting) {
    advice_ = guard_.attend();
    processes_.hold(advice_.hold && !is_ending_);
  }
  check_limits();
}

Duration KeeperLoop::patience() const {
  if (output_.is_stalled() || advice_.waiting) {
    return busy_wait;
  }
  const Duration longest = is_ending_ || !unwritten_news_.empty() ? 100ms : 60s;
  return deadline_
             ? std::clamp(std::chrono::ceil<Duration>(*deadline_ - Clock::now()), 0ms, longest)
             : longest;
}

void KeeperLoop::pump() {
  if (output_.pump()) {
    wake_agent(wake_for_output);
  }
}

std::optional<std::string> KeeperLoop::await_answer(const fs::path& answer,
                                                    const fs::path& refusal) {
  std::optional<std::string> content;
  wait_until([&] {
    if (const auto why = read_file_if_exists(refusal)) {
      throw Error(Error::Kind::unavailable, *why);
    }
    content = read_file_if_exists(answer);
    return content || interruption_;
  });
  return interruption_ ? std::nullopt : content;
}

void KeeperLoop::guard(const JavaLaunch& launch) {
  guard_.add(launch);
  advice_ = guard_.attend();
  wait_until([&] { return !advice_.hold || interruption_; });
}

void KeeperLoop::end_processes() {
  is_ending_ = true;
  wait_until([&] {
    if (processes_.any_left()) {
      processes_.keep_ending();
    }
    return !processes_.any_left() || processes_.has_given_up();
  });
  is_ending_ = false;
  guard_ = JavaGuard();  // Nobody is left to wait for a jar, and later steps must not be held.
  advice_ = {};
  processes_.hold(false);
  output_.collect();
}

void KeeperLoop::wake_agent(char news) {
  if (unwritten_news_.find(news) == std::string::npos) {
    unwritten_news_ += news;
  }
  write_news();
}

void KeeperLoop::write_news() {
  // A pipe takes so few bytes whole, or not at all.
  if (!unwritten_news_.empty() &&
      ::write(wake_descriptor, unwritten_news_.data(), unwritten_news_.size()) > 0) {
    unwritten_news_.clear();
  }
}

void KeeperLoop::read_signals() {
  signalfd_siginfo signal{};
  while (::read(signals_.get(), &signal, sizeof signal) > 0) {
    if (signal.ssi_signo != SIGCHLD && signal.ssi_signo != SIGIO) {
      is_stopping_ = true;
      interrupt(Outcome::lost(fmt::format(
          "its keeper on {} was told to stop, as at a shutdown of the machine", plan_.agent)));
    }
  }
  processes_.reap();
}

void KeeperLoop::read_orders() {
  std::array<char, 256> pokes{};
  while (::read(control_.get(), pokes.data(), pokes.size()) > 0) {
  }
  if (fs::exists(folder_.discard())) {
    output_.discard();
  }
  if (const auto by = read_file_if_exists(folder_.cancel()); by && !was_cancelled_) {
    was_cancelled_ = true;
    interrupt(Outcome::cancelled(by->empty() ? "cancelled" : "cancelled by " + *by));
  }
}

void KeeperLoop::set_time_limit(std::optional<Duration> limit) {
  time_limit_ = limit.value_or(Duration{});
  deadline_ = limit ? std::optional(Clock::now() + *limit) : std::nullopt;
}

void KeeperLoop::check_limits() {
  if (deadline_ && Clock::now() >= *deadline_) {
    deadline_.reset();
    interrupt({BuildResult::timeout, exit_timeout,
               fmt::format("timed out after {}", describe_duration(time_limit_))});
  }
  if (minds_log_limit_ && output_.passed_limit()) {
    interrupt(log_limit_outcome(job_));
  }
}

void KeeperLoop::begin_finally() {
  minds_log_limit_ = false;
  if (!is_stopping_) {
    interruption_.reset();
  }
}

}  // namespace drover
