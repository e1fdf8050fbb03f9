// The right to run a farm whose state is in a database. Thread-safe.
//
// It is renewed on a thread and a connection of its own, so that no load on the master costs it.
// Nothing relies on that for safety: each commit checks the epoch.
#pragma once

#include <condition_variable>
#include <thread>

#include "actors/master/store/shared_store.hpp"
#include "actors/platform/process.hpp"

namespace drover {

class Lease {
 public:
  /// `store` has taken it, and is used for the commits from now on.
  Lease(std::unique_ptr<SharedStore> store, const std::string& url, const MasterRecord& self,
        Epoch epoch);
  /// Gives it up, so that a standby need not wait.
  ~Lease();

  /// Never waits.
  LeaseView view() const;
  /// Throws the doubt, if there is any.
  void require() const;
  /// For Database, which calls from one thread at a time.
  void publish(const std::vector<SharedRow>& rows);
  /// The store, before the first commit.
  SharedStore& store() { return *store_; }

  /// Asks the master to stop for a standby's sake. Throws Error if there is none.
  void hand_over();
  bool is_handed_over() const;
  /// Becomes readable once the lease is lost, or is to be handed over.
  int end_signal() const { return ended_.read.get(); }

 private:
  using Clock = std::chrono::steady_clock;

  void keep();
  void renew();
  void lose();

  const std::unique_ptr<SharedStore> store_;
  SharedStore renewals_;
  const MasterRecord self_;
  const Pipe ended_ = make_pipe();

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  LeaseView view_;
  Clock::time_point renewed_at_ = Clock::now();
  Clock::time_point listed_at_ = renewed_at_;  ///< When the masters last changed.
  bool is_lost_ = false;
  bool is_handed_over_ = false;
  bool is_stopping_ = false;
  std::thread thread_{[this] { keep(); }};
};

}  // namespace drover
