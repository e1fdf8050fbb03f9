// The scheduler's copy of the reservations, which keep a slow disk from idling the executors.
//
// An assignment must be committed before it is sent, or else a master that crashed could start the
// attempt again elsewhere. A reservation is that commit, made ahead: it says that a queued attempt
// may have gone to one agent. If the attempt is then placed there, it is sent at once. After a
// crash it counts as running there, until the agent shows that it never had it.
//
// A reservation holds nothing back. The attempt keeps its place in the queue, and any agent may
// take it, at the usual price of a commit.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages/scheduling.hpp"

namespace drover {

class Reservations {
 public:
  struct Change {
    std::vector<Placement> made;
    std::vector<AttemptId> dropped;
  };

  /// What the store must commit so that only these stand, if anything. Call note_committed() before
  /// the next. Those that go are void at once.
  std::optional<Change> change_to(const std::vector<Placement>& wanted);
  void note_committed();
  /// One that a build has committed itself.
  void adopt(const Placement& placement);
  /// The attempt has left the queue, and its build's next commit removes what is stored.
  void forget(AttemptId attempt);

  /// Null if there is none. It may be uncommitted.
  const Placement* find(AttemptId attempt) const;
  /// Whether just this placement is committed.
  bool covers(const Placement& placement) const;
  const std::set<AttemptId>& committed_on(const std::string& agent) const;
  std::size_t size() const { return all_.size(); }

 private:
  std::map<AttemptId, Placement> all_;
  std::map<std::string, std::set<AttemptId>> committed_;  ///< By agent.
};

}  // namespace drover
