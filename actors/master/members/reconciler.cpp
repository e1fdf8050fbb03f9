#include "actors/master/members/reconciler.hpp"

namespace drover {

Reconciler::Verdicts Reconciler::greet(const std::string& ledger,
                                       const std::vector<AttemptId>& held) {
  ledger_ = ledger;
  held_.clear();
  Verdicts verdicts;
  for (const AttemptId attempt : held) {
    if (expected_.contains(attempt) || awaited_.contains(attempt)) {
      held_.insert(attempt);
    } else {
      verdicts[attempt] = Verdict::forget;
    }
  }
  for (const auto& entry : std::map(expected_)) {
    verdicts[entry.first] = judge(entry.first);
  }
  return verdicts;
}

Reconciler::Verdict Reconciler::expect(AttemptId attempt, const std::string& ledger,
                                       bool is_first) {
  awaited_.erase(attempt);
  if (is_first && ledger_ != ledger) {
    return Verdict::requeue;
  }
  if (is_first) {
    held_.insert(attempt);
  }
  expected_[attempt] = ledger;
  return judge(attempt);
}

Reconciler::Verdict Reconciler::release(AttemptId attempt) {
  awaited_.erase(attempt);
  expected_.erase(attempt);
  return held_.erase(attempt) > 0 && ledger_ ? Verdict::forget : Verdict::wait;
}

Reconciler::Verdict Reconciler::judge(AttemptId attempt) {
  if (!ledger_) {
    return Verdict::wait;
  }
  if (held_.contains(attempt)) {
    return Verdict::assign;
  }
  if (expected_.at(attempt) != *ledger_) {
    return Verdict::lost;
  }
  expected_.erase(attempt);
  return Verdict::requeue;
}

}  // namespace drover
