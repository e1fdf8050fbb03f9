// Whether an agent can take attempts, from what its disk shows and how its last attempts ended.
#pragma once

#include "actors/agent/workspaces.hpp"
#include "messages/session.hpp"

namespace drover {

class Readiness {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// No check can tell that a workspace could be prepared now, so after this the next attempt
  /// tries.
  static constexpr Duration rest_after_fault = std::chrono::minutes(5);

  /// Why it can take none. Empty if it can.
  const std::string& trouble() const { return lasting_.empty() ? trouble_ : lasting_; }

  /// For what only a restart can mend.
  void give_up(const std::string& why) { lasting_ = why; }

  void note_disk(const std::string& trouble, Time now) {
    if (!trouble.empty()) {
      resting_until_ = {};  // This explains any fault, and its end will be seen.
    }
    if (now >= resting_until_) {
      trouble_ = trouble;
    }
  }

  void note_end(const Report& report, Time now) {
    if (report.sizes[StreamKind::log] == ByteOffset{} &&
        report.outcome.result == BuildResult::failure) {
      trouble_ = report.outcome.why;  // No keeper could start.
    } else if (report.outcome.why.starts_with(workspace_fault)) {
      trouble_ = report.outcome.why;
      resting_until_ = now + rest_after_fault;
    }
  }

 private:
  std::string trouble_;
  std::string lasting_;
  Time resting_until_;
};

}  // namespace drover
