// Reconciles the builds that the master expects on an agent with those that the agent holds.
//
// This one comparison covers crashes, restarts and cut links alike. It never lets a build start
// twice: an assignment is repeated only where the agent holds it already, or provably never had it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

class Roster {
 public:
  enum class Verdict {
    wait,     ///< Nothing to do until the agent connects.
    assign,   ///< Send the assignment.
    forget,   ///< Tell the agent to end and forget the build.
    requeue,  ///< It was never sent, and the agent has gone.
    lost,     ///< It may have started, and the agent has no record of it.
  };
  using Verdicts = std::map<BuildId, Verdict>;

  /// `awaited` are the builds that are committed to this agent, and will call expect() or
  /// release().
  explicit Roster(std::set<BuildId> awaited) : awaited_(std::move(awaited)) {}

  Verdicts greet(const std::string& ledger, const std::vector<BuildId>& held);
  void part() { ledger_.reset(); }

  /// `ledger` is the one that the assignment was committed with.
  Verdict expect(BuildId build, const std::string& ledger, bool is_first);
  Verdict release(BuildId build);

 private:
  Verdict judge(BuildId build);

  std::set<BuildId> awaited_;
  std::map<BuildId, std::string> expected_;
  std::optional<std::string> ledger_;  ///< Set while the agent is connected.
  std::set<BuildId> held_;
};

}  // namespace drover
