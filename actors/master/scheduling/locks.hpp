// Who holds each lock, and whose turn is next. It does no I/O.
//
// A lock is held only from an attempt's start. Until then it is promised to the oldest attempt that
// waits for it, which so holds no executor. A promise is taken back when it would stand in the way
// of the very build that its attempt waits for.
//
// A build holds its own lock while its stages take theirs. It is passed over for as long as that
// could make builds wait for each other.
#pragma once

#include <functional>
#include <map>

#include "messages/scheduling.hpp"

namespace drover {

class Locks {
 public:
  /// Every ticket must last until its attempts have left, and it has been released.
  void wait(AttemptId attempt, const BuildTicket& build, const std::string& lock);
  /// The attempt neither waits for a lock nor holds one from now on.
  void leave(AttemptId attempt);

  /// After a restart a lock may have two holders, of which one has ended and is yet to say so.
  void hold(AttemptId attempt, const BuildTicket& build, const std::string& lock);
  void hold(const BuildTicket& build);
  void release(const BuildTicket& build);

  /// Call this when the answers of `may_start` have changed for a job's builds.
  void reconsider(const std::string& job) {
    if (waiters_by_job_.contains(job)) {
      reconsider();
    }
  }

  /// Tells `decide` of each attempt that has got all its promises, or has lost one.
  void review(const std::function<bool(BuildId)>& may_start,
              const std::function<void(AttemptId, bool has_turn)>& decide);

  /// Empty unless it waits for a lock.
  std::string explain(AttemptId attempt,
                      const std::function<std::string(const BuildName&)>& name) const;

 private:
  struct Holder {
    const BuildTicket* build = nullptr;
    std::optional<AttemptId> attempt;  ///< Unset if it is the whole build.
  };
  using Holders = std::multimap<std::string, Holder>;

  struct Waiter {
    const BuildTicket* build = nullptr;
    std::string lock;
    bool has_turn = false;
    const std::string* obstacle = nullptr;
  };

  void reconsider() { reviewed_ = {}; }
  const Holder* holder_of(const std::string& lock) const;
  /// The first lock that it can't be promised, or null.
  const std::string* promise(AttemptId attempt, const Waiter& waiter);
  bool could_deadlock(const Claims& claims) const;

  std::map<AttemptId, Waiter> waiters_;
  std::map<std::string, std::size_t> waiters_by_job_;
  Holders held_;
  std::map<AttemptId, Holders::iterator> held_by_attempts_;
  Holders promised_;
  std::optional<AttemptId> reviewed_;  ///< The promises stand up to this waiter.
};

}  // namespace drover
