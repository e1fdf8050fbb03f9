#include "actors/master/scheduling/locks.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "config/wording.hpp"

namespace drover {

void Locks::wait(AttemptId attempt, const BuildTicket& build, const std::string& lock) {
  waiters_[attempt] = {&build, lock};
  ++waiters_by_job_[build.name.job];
  if (attempt <= reviewed_) {
    reconsider();
  }
}

void Locks::leave(AttemptId attempt) {
  const auto held = held_by_attempts_.extract(attempt);
  if (held) {
    held_.erase(held.mapped());
  }
  const auto waiter = waiters_.extract(attempt);
  if (waiter && --waiters_by_job_.at(waiter.mapped().build->name.job) == 0) {
    waiters_by_job_.erase(waiter.mapped().build->name.job);
  }
  if (waiter || held) {
    promised_.clear();
    reconsider();
  }
}

void Locks::hold(AttemptId attempt, const BuildTicket& build, const std::string& lock) {
  if (!lock.empty()) {
    held_by_attempts_.emplace(attempt, held_.emplace(lock, Holder{&build, attempt}));
    reconsider();
  }
}

void Locks::hold(const BuildTicket& build) {
  if (!build.claims.lock.empty()) {
    held_.emplace(build.claims.lock, Holder{&build});
    reconsider();
  }
}

void Locks::release(const BuildTicket& build) {
  for (auto [entry, end] = held_.equal_range(build.claims.lock); entry != end; ++entry) {
    if (entry->second.build == &build && !entry->second.attempt) {
      held_.erase(entry);
      return reconsider();
    }
  }
}

void Locks::review(const std::function<bool(BuildId)>& may_start,
                   const std::function<void(AttemptId, bool)>& decide) {
  if (!reviewed_) {
    promised_.clear();
  }
  for (auto next = reviewed_ ? waiters_.upper_bound(*reviewed_) : waiters_.begin();
       next != waiters_.end(); ++next) {
    auto& [attempt, waiter] = *next;
    const bool is_ready = may_start(waiter.build->id);
    waiter.obstacle = is_ready ? promise(attempt, waiter) : nullptr;
    const bool has_turn = is_ready && waiter.obstacle == nullptr;
    if (std::exchange(waiter.has_turn, has_turn) != has_turn) {
      decide(attempt, has_turn);
    }
    reviewed_ = attempt;
  }
}

const Locks::Holder* Locks::holder_of(const std::string& lock) const {
  for (const Holders* holders : {&held_, &promised_}) {
    if (const auto found = holders->find(lock); found != holders->end()) {
      return &found->second;
    }
  }
  return nullptr;
}

const std::string* Locks::promise(AttemptId attempt, const Waiter& waiter) {
  if (const Claims& claims = waiter.build->claims; !claims.lock.empty()) {
    const Holder* holder = holder_of(claims.lock);
    if (holder != nullptr ? holder->build != waiter.build : could_deadlock(claims)) {
      return &claims.lock;
    }
    if (holder == nullptr) {
      promised_.emplace(claims.lock, Holder{waiter.build});
    }
  }
  if (!waiter.lock.empty()) {
    if (holder_of(waiter.lock) != nullptr) {
      return &waiter.lock;
    }
    promised_.emplace(waiter.lock, Holder{waiter.build, attempt});
  }
  return nullptr;
}

bool Locks::could_deadlock(const Claims& claims) const {
  std::vector<std::string> wanted = claims.stage_locks;
  std::set<std::string> seen;
  while (!wanted.empty() && wanted.back() != claims.lock) {
    const Holder* holder = seen.insert(wanted.back()).second ? holder_of(wanted.back()) : nullptr;
    wanted.pop_back();
    if (holder != nullptr && !holder->attempt) {
      const auto& further = holder->build->claims.stage_locks;
      wanted.insert(wanted.end(), further.begin(), further.end());
    }
  }
  return !wanted.empty();
}

std::string Locks::explain(AttemptId attempt,
                           const std::function<std::string(const BuildName&)>& name) const {
  const auto waiter = waiters_.find(attempt);
  if (waiter == waiters_.end() || waiter->second.obstacle == nullptr) {
    return "";
  }
  const std::string& lock = *waiter->second.obstacle;
  const Holder* holder = holder_of(lock);
  return fmt::format("waiting for the lock {}, which {}", wording::quote(lock),
                     holder == nullptr ? "a build that is ahead of it may still need"
                     : held_.contains(lock)
                         ? (holder->build == waiter->second.build ? "another of its stages"
                                                                  : name(holder->build->name)) +
                               " holds"
                         : name(holder->build->name) + " gets first");
}

}  // namespace drover
