#include "actors/agent/keeper/processes.hpp"

#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "actors/agent/keeper/isolation/podman.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::chrono::seconds time_to_exit{10};
constexpr std::chrono::seconds time_to_give_up{30};

}  // namespace

BuildProcesses::BuildProcesses(std::uint64_t open_file_limit) : open_file_limit_(open_file_limit) {
  if (::prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) {
    throw_errno("cannot become a subreaper");
  }
}

bool BuildProcesses::any_left() const {
  return any_left_ && (step_ != 0 || !(sandbox_ || has_used_podman_) || !of_steps().empty());
}

std::vector<pid_t> BuildProcesses::of_steps() const {
  if (container_) {  // The other descendants are podman's own, and the services.
    std::vector<pid_t> processes = container_->processes();
    if (step_ != 0 && place_ != Place::innermost) {
      std::ranges::copy(descendants_of(step_), std::back_inserter(processes));
      processes.push_back(step_);
    }
    return processes;
  }
  std::vector<pid_t> processes = descendants_of(::getpid());
  for (const pid_t own : sandbox_ ? sandbox_->own_processes() : std::set<pid_t>()) {
    std::erase(processes, own);
  }
  if (has_used_podman_) {
    std::erase_if(processes, is_shared_by_podman);
  }
  return processes;
}

bool BuildProcesses::signal_all(int signal) const {
  const std::vector<pid_t> processes = of_steps();
  for (const pid_t process : processes) {
    ::kill(process, signal);
  }
  return !processes.empty();
}

pid_t BuildProcesses::start(const Command& command, const std::function<void()>& prepare,
                            Place place) const {
  const bool is_contained = container_ && place == Place::innermost;
  if (sandbox_ && !is_contained && place != Place::podman) {
    return sandbox_->start(command, prepare, place == Place::online_sandbox);
  }
  prepare();
  return is_contained ? container_->start(command) : start_process(command);
}

void BuildProcesses::start_step(const Command& command, const std::function<void()>& prepare,
                                Place place) {
  set_open_file_limit(open_file_limit_);
  const auto started = result_of([&] { return start(command, prepare, place); });
  raise_open_file_limit();
  step_ = started.value();
  place_ = place;
  has_used_podman_ = has_used_podman_ || place == Place::podman;
  step_status_.reset();
  ending_since_.reset();
  any_left_ = true;
}

void BuildProcesses::reap() {
  int status = 0;
  pid_t ended = 0;
  while ((ended = ::waitpid(-1, &status, WNOHANG)) > 0) {
    if (ended == step_) {
      step_status_ = shell_status(status);
      step_ = 0;
    }
  }
  any_left_ = ended == 0;
  if (!any_left_) {
    ending_since_.reset();
  }
}

void BuildProcesses::keep_ending() {
  const auto now = std::chrono::steady_clock::now();
  if (!ending_since_) {
    ending_since_ = now;
    has_warned_ = false;
  }
  if (!has_warned_) {  // A step on its way into a container has no process yet.
    has_warned_ = signal_all(SIGTERM);
    signal_all(SIGCONT);
  }
  if (is_impatient_ || now - *ending_since_ >= time_to_exit) {
    signal_all(SIGKILL);
  }
}

bool BuildProcesses::has_given_up() const {
  return ending_since_ && std::chrono::steady_clock::now() - *ending_since_ >= time_to_give_up;
}

void BuildProcesses::hold(bool held) {
  if (std::exchange(held_, held) != held) {
    signal_all(held ? SIGSTOP : SIGCONT);
  }
}

Fd catch_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  for (const int signal : {SIGCHLD, SIGIO, SIGTERM, SIGINT, SIGHUP}) {
    ::sigaddset(&signals, signal);
  }
  ::sigprocmask(SIG_BLOCK, &signals, nullptr);
  return Fd(::signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

std::vector<std::string> interpreter_of(std::string_view script) {
  if (!script.starts_with("#!")) {
    return {"/bin/sh", "-e"};
  }
  const std::string_view line = script.substr(0, script.find('\n')).substr(2);
  std::vector<std::string> words;
  bool is_between_words = true;
  char quote = 0;
  for (std::size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (quote == 0 && (letter == ' ' || letter == '\t' || letter == '\r')) {
      is_between_words = true;
      continue;
    }
    if (words.size() == 1 && words[0].ends_with("/env") && line.substr(at).starts_with("-S")) {
      words.emplace_back(
          line.substr(at, line.find_last_not_of(" \t\r") + 1 - at));  // env splits it.
      break;
    }
    if (std::exchange(is_between_words, false)) {
      words.emplace_back();
    }
    if (letter == quote || (quote == 0 && (letter == '"' || letter == '\''))) {
      quote = quote == 0 ? letter : '\0';
    } else {
      words.back() += letter;
    }
  }
  return words.empty() ? std::vector<std::string>{""} : words;
}

}  // namespace drover
