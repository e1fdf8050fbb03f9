// Everything that a build has started. The keeper is their subreaper, so however a process
// detaches itself, it stays a descendant and can be found.
#pragma once

#include <chrono>
#include <optional>

#include "actors/agent/keeper/isolation/container.hpp"
#include "actors/agent/keeper/isolation/sandbox.hpp"

namespace drover {

class BuildProcesses {
 public:
  /// Steps get `open_file_limit` instead of the keeper's own.
  explicit BuildProcesses(std::uint64_t open_file_limit);

  /// Where a command runs.
  enum class Place : std::uint8_t {
    innermost,       ///< In the container, or else in the sandbox, if there is either.
    sandbox,         ///< Never in the container, which may have no git.
    online_sandbox,  ///< The same, and with the network whatever other steps have.
    podman,          ///< On the machine, for one of its commands.
  };

  void confine(const Sandbox::Layout& layout) { sandbox_.emplace(layout); }
  void contain(Container container) { container_.emplace(std::move(container)); }
  const std::optional<Sandbox>& sandbox() const { return sandbox_; }
  const std::optional<Container>& container() const { return container_; }
  void forget_container() {
    container_.reset();
    ending_since_.reset();
  }
  void end_sandbox() { sandbox_.reset(); }

  /// `prepare` writes where steps can, and so is called in their sandbox, if they have one.
  /// A container has no way to call it, so there it must do nothing.
  void start_step(const Command& command, const std::function<void()>& prepare, Place place);
  /// Collects the processes that have ended.
  void reap();
  /// Set once the latest step's first process has ended.
  std::optional<int> step_status() const { return step_status_; }
  bool any_left() const;

  /// The first call sends TERM to all, and those from ten seconds later on send KILL. Call it
  /// until none is left, because they may still be forking.
  void keep_ending();
  /// From now on that sends KILL at once.
  void lose_patience() { is_impatient_ = true; }
  /// Some can't be killed: they belong to another user, or hang in the kernel.
  bool has_given_up() const;
  /// Stops or continues them all.
  void hold(bool held);

 private:
  pid_t start(const Command& command, const std::function<void()>& prepare, Place place) const;
  std::vector<pid_t> of_steps() const;
  /// Returns whether there were any.
  bool signal_all(int signal) const;

  std::optional<Sandbox> sandbox_;
  std::optional<Container> container_;
  std::uint64_t open_file_limit_;
  pid_t step_ = 0;
  Place place_{};
  std::optional<int> step_status_;
  bool any_left_ = false;
  bool has_used_podman_ = false;
  bool has_warned_ = false;
  bool held_ = false;
  bool is_impatient_ = false;
  std::optional<std::chrono::steady_clock::time_point> ending_since_;
};

/// Blocks the signals that a keeper attends to, and returns a descriptor to read them from.
Fd catch_signals();

/// Reads the #! line, so that scripts also run where the home is noexec. Unlike the kernel, and
/// like Jenkins, it takes each word as an argument. Quotes join words.
std::vector<std::string> interpreter_of(std::string_view script);

}  // namespace drover
