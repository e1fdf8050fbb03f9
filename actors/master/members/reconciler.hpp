// Reconciles the attempts that the master expects on an agent with those that the agent holds.
//
// This one comparison covers crashes, restarts and cut links alike. It never lets an attempt start
// twice: an assignment is repeated only where the agent holds it already, and the attempt is queued
// again only where the agent provably never had it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

class Reconciler {
 public:
  enum class Verdict {
    wait,     ///< Nothing to do until the agent connects.
    assign,   ///< Send the assignment.
    forget,   ///< Tell the agent to end and forget the attempt.
    requeue,  ///< It never reached the agent, and now never will.
    lost,     ///< It may have started, and the agent has no record of it.
  };
  using Verdicts = std::map<AttemptId, Verdict>;

  /// `awaited` are the attempts that are committed to this agent, and will call expect() or
  /// release().
  explicit Reconciler(std::set<AttemptId> awaited) : awaited_(std::move(awaited)) {}

  Verdicts greet(const std::string& ledger, const std::vector<AttemptId>& held);
  void part() { ledger_.reset(); }

  /// `ledger` is the one that the assignment was committed with.
  Verdict expect(AttemptId attempt, const std::string& ledger, bool is_first);
  Verdict release(AttemptId attempt);

 private:
  Verdict judge(AttemptId attempt);

  std::set<AttemptId> awaited_;
  std::map<AttemptId, std::string> expected_;
  std::optional<std::string> ledger_;  ///< Set while the agent is connected.
  std::set<AttemptId> held_;
};

}  // namespace drover
