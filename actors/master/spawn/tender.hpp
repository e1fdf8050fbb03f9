// Tends one spawned host, on a thread of its own: makes it an agent, holds its tunnel, and starts
// the agent again when it dies. It ends when a first spawn fails, or when the agent is removed.
#pragma once

#include <atomic>
#include <mutex>
#include <semaphore>
#include <thread>

#include "actors/master/context.hpp"
#include "actors/master/spawn/remote_home.hpp"
#include "actors/master/spawn/ssh_client.hpp"

namespace drover {

/// What all tenders share.
struct SpawnContext {
  const MasterContext& master;
  const Farm& farm;
  SshClient ssh;
  /// Logins cost the master processor time, so a large farm takes turns.
  std::counting_semaphore<> logins{64};
};

class Tender {
 public:
  /// `state` is spawning for a new order, and restoring for one that was remembered.
  Tender(SpawnContext& context, SpawnOrder order, SpawnState state);
  /// Closes the tunnel, and leaves the agent running.
  ~Tender();

  SpawnReport report() const;
  bool has_ended() const { return has_ended_; }

 private:
  void tend();
  void visit();
  void log_in(RemoteShell& shell);
  Address way_to_master(const RemoteShell& shell, RemoteHome& home) const;
  void spawn(RemoteHome& home);
  void await_online(RemoteHome& home);
  void watch(RemoteHome& home);
  void install(RemoteHome& home);
  void back_off(const std::string& trouble);

  bool is_member(const RemoteHome& home) const;
  bool is_remembered() const;
  void enter(SpawnState state, const std::string& doing);
  void pause(Duration time) const { rest(time, stop_.read.get()); }

  SpawnContext& context_;
  const SpawnOrder order_;
  const Pipe stop_ = make_pipe();
  Duration backoff_{};
  mutable std::mutex mutex_;
  SpawnReport report_;
  std::atomic<bool> has_ended_ = false;
  std::jthread thread_;
};

}  // namespace drover
