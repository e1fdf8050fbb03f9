// A spawned agent's home, as the master works on it through a shell. Besides what every agent has,
// it holds these files, in spawn/:
//
//     identity     "drover-spawn 1 AUTHORITY NAME", and below it the enrolled key's fingerprint
//     connect      HOST:PORT, which the agent reads each time it dials
//     pid          the agent's process
//     agent.log    what the agent says, and agent.log.1 before that
#pragma once

#include <functional>

#include "actors/master/farm.hpp"
#include "actors/master/spawn/remote_shell.hpp"
#include "config/address.hpp"
#include "messages/spawn.hpp"

namespace drover {

/// Every call blocks, and throws as RemoteShell does.
class RemoteHome {
 public:
  /// Makes the home if need be. Throws Error if the machine can't run the master's program, or
  /// the home is another agent's.
  RemoteHome(RemoteShell& shell, const SpawnOrder& order, const Digest& authority);

  /// Copies the program, unless it is there. `copied` is told the size of each piece.
  void install(const std::function<void(std::size_t)>& copied);

  /// The fingerprint of the key that the agent enrolled with.
  const std::optional<Digest>& identity() const { return identity_; }
  /// Has the agent make a new key, which never leaves its machine, and `sign` its request.
  void enrol(const std::function<Enrolment(const std::string& request)>& sign);

  /// The address from which the host sees the SSH connection come.
  std::string caller();
  void point_at(const Address& master);

  void start_agent();
  bool is_agent_running();
  /// Asks it to stop, and kills it after ten seconds. Its builds go on.
  void stop_agent();
  /// The last line of its log.
  std::string last_words();
  /// Has the shell write a line when the agent ends, unless another call comes first. Meanwhile it
  /// starts a new log whenever this one has passed 4 MiB.
  void watch_agent();
  /// Gives a removed agent five seconds to end its builds and leave by itself.
  void await_departure();

 private:
  /// As RemoteShell::run, once the watch has ended and what it wrote is dropped.
  std::string run(const std::string& script);
  std::string program() const;

  RemoteShell& shell_;
  const SpawnOrder& order_;
  std::string owner_;
  std::string path_;  ///< Absolute.
  std::optional<Digest> identity_;
  bool is_watching_ = false;
};

}  // namespace drover
