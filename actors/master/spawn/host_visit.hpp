// One SSH connection to a spawned host, from its login until it breaks. The steps block, one at a
// time, and throw an Error that explains why the host can't be used.
#pragma once

#include "actors/master/context.hpp"
#include "actors/master/spawn/remote_home.hpp"

namespace drover {

class HostVisit {
 public:
  /// Is told what a step goes on to do before it starts an agent, and how much it has just copied.
  using Progress = std::function<void(const std::string& doing, std::size_t copied)>;

  enum class Agent : std::uint8_t { running, ended, removed };
  struct Finding {
    Agent agent = Agent::running;
    std::string last_words;
  };

  HostVisit(const MasterContext& context, std::string name, Progress progress)
      : context_(context), order_{.name = std::move(name)}, progress_(std::move(progress)) {}

  /// Installs, enrols and records the agent, and starts it in place of any that runs there.
  void carry_out(const SpawnOrder& order);
  /// Takes back what carry_out() has enrolled, to leave the name free. Gives the agent's last
  /// words.
  std::string withdraw();
  /// Logs in if need be. Stops an agent that the store no longer has for this host.
  Finding examine();
  /// False if the agent has been removed meanwhile.
  bool restart_agent();

  /// After a step that leaves the agent running, the shell writes something when the agent ends.
  RemoteShell& shell() { return *shell_; }
  /// The host's fingerprint, if a login has failed for want of it.
  const std::string& unknown_key() const { return unknown_key_; }
  /// Makes every step fail at once. Any thread may call it.
  void abort() const;

 private:
  void log_in();
  Address way_to_master();
  void install();
  bool is_member() const;
  std::optional<SpawnOrder> remembered() const;

  const MasterContext& context_;
  SpawnOrder order_;
  Progress progress_;
  const Pipe stop_ = make_pipe();
  std::optional<RemoteShell> shell_;
  std::optional<RemoteHome> home_;
  std::string unknown_key_;
  bool has_enrolled_ = false;
};

}  // namespace drover
