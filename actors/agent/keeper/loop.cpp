#include "actors/agent/keeper/loop.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "actors/platform/pipe_watcher.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {

using namespace std::chrono_literals;

constexpr Duration busy_wait = 5ms;
constexpr std::uint64_t room_for_own_lines = 128 * kibibyte;

Outcome log_limit_outcome(const Job& job) {
  return Outcome::fault(fmt::format("the log passed its limit of {}; the job's log.limit sets it",
                                    describe_size(job.log_limit)));
}

KeeperLoop::KeeperLoop(const BuildFolder& folder, const Plan& plan, const Job& job,
                       BuildOutput& output, BuildProcesses& processes, Reserve& reserve)
    : folder_(folder),
      plan_(plan),
      job_(job),
      output_(output),
      processes_(processes),
      reserve_(reserve),
      control_(open_named_pipe(folder.control(), O_RDWR)) {
  keep_reserve();
  if (plan.assignment.lease != Duration()) {
    lease_.emplace(plan.assignment.lease);
  }
}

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
  if (output.revents != 0 || output_.is_stalled() || output_.has_waiting_line()) {
    pump();
  }
  if (signals.revents != 0) {
    read_signals();
  }
  if (control.revents != 0 || (lease_ && lease_->is_look_due())) {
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
  Duration longest = is_ending_ || !unwritten_news_.empty() || output_.has_waiting_line() ? 100ms
                     : lease_ ? LockLease::look_interval
                              : 60s;
  for (const auto& end : {deadline_, is_step_overdue() ? std::nullopt : step_deadline_}) {
    longest =
        end ? std::clamp(std::chrono::ceil<Duration>(*end - Clock::now()), 0ms, longest) : longest;
  }
  return longest;
}

void KeeperLoop::lose_lease(const std::string& why) {
  lease_.reset();
  has_lost_lease_ = true;
  processes_.lose_patience();
  interrupt(Outcome::lost(why + ", so its lock may have passed to another"));
}

void KeeperLoop::pump() {
  if (output_.pump()) {
    wake_agent(wake_for_output);
  }
  keep_reserve();
}

void KeeperLoop::keep_reserve() {
  if (output_.capacity() > reserved_for_) {
    reserve_.hold(2 * (reserved_for_ = output_.capacity()) + room_for_own_lines);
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

Outcome KeeperLoop::stopped_outcome() const {
  return Outcome::lost(fmt::format(
      "its keeper on {} was told to stop, as at a shutdown of the machine", plan_.agent));
}

std::optional<Outcome> KeeperLoop::reason_to_end() const {
  return interruption_ || !is_stopping_ ? interruption_ : stopped_outcome();
}

void KeeperLoop::read_signals() {
  signalfd_siginfo signal{};
  while (::read(signals_.get(), &signal, sizeof signal) > 0) {
    if (signal.ssi_signo == SIGCHLD || signal.ssi_signo == SIGIO) {
      continue;
    }
    // systemd sends a SIGHUP with each SIGTERM, and the two are one order.
    is_stopping_ = true;
    stop_signals_ += signal.ssi_signo == SIGHUP ? 0 : 1;
    if (!is_in_finally_ || stop_signals_ > 1) {
      interrupt(stopped_outcome());
    }
  }
  processes_.reap();
}

void KeeperLoop::read_orders() {
  std::string orders;
  std::array<char, 256> block{};
  for (ssize_t count = 0; (count = ::read(control_.get(), block.data(), block.size())) > 0;) {
    orders.append(block.data(), static_cast<std::size_t>(count));
  }
  if (fs::exists(folder_.discard()) || orders.find(order_to_discard) != std::string::npos) {
    is_dismissed_ = true;
    output_.discard();
  }
  if (lease_ && is_dismissed_) {
    lose_lease("the master has given it up");
  } else if (lease_) {
    lease_->note_look(std::ranges::count(orders, order_to_renew));
  }
  const auto by = read_file_if_exists(folder_.cancel());
  if ((by || orders.find(order_to_cancel) != std::string::npos) &&
      !std::exchange(was_cancelled_, true)) {
    const bool is_nameless = by.value_or("").empty();
    output_.say_between_lines(is_nameless ? "Cancelling" : "Cancelling, asked by " + *by);
    interrupt(Outcome::cancelled(is_nameless ? "cancelled" : "cancelled by " + *by));
  }
}

void KeeperLoop::set_time_limit(std::optional<Duration> limit) {
  time_limit_ = limit.value_or(Duration{});
  deadline_ = limit ? std::optional(Clock::now() + *limit) : std::nullopt;
}

void KeeperLoop::set_step_limit(std::optional<Duration> limit) {
  step_deadline_ = limit ? std::optional(Clock::now() + *limit) : std::nullopt;
}

void KeeperLoop::check_limits() {
  if (lease_ && lease_->has_run_out()) {
    read_orders();
  }
  if (lease_ && lease_->has_run_out()) {
    lose_lease(fmt::format("agent {} had not heard from the master for {}", plan_.agent,
                           describe_duration(plan_.assignment.lease)));
  }
  if (deadline_ && Clock::now() >= *deadline_) {
    deadline_.reset();
    has_timed_out_ = true;
    interrupt(Outcome::timeout("timed out after " + describe_duration(time_limit_)));
  }
  if (!is_in_finally_ && output_.passed_limit()) {
    interrupt(log_limit_outcome(job_));
  }
}

void KeeperLoop::begin_finally() {
  is_in_finally_ = true;
  if (stop_signals_ < 2 && !has_lost_lease_) {
    interruption_.reset();
  }
}

}  // namespace drover
