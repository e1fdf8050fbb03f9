#include "actors/master/members/roster.hpp"

namespace drover {

Roster::Verdicts Roster::greet(const std::string& ledger, const std::vector<BuildId>& held) {
  ledger_ = ledger;
  held_.clear();
  Verdicts verdicts;
  for (const BuildId build : held) {
    if (expected_.contains(build) || awaited_.contains(build)) {
      held_.insert(build);
    } else {
      verdicts[build] = Verdict::forget;
    }
  }
  for (const auto& entry : expected_) {
    verdicts[entry.first] = judge(entry.first);
  }
  return verdicts;
}

Roster::Verdict Roster::expect(BuildId build, const std::string& ledger, bool is_first) {
  awaited_.erase(build);
  if (is_first && ledger_ != ledger) {
    return Verdict::requeue;
  }
  expected_[build] = ledger;
  return judge(build);
}

Roster::Verdict Roster::release(BuildId build) {
  awaited_.erase(build);
  expected_.erase(build);
  return held_.erase(build) > 0 && ledger_ ? Verdict::forget : Verdict::wait;
}

Roster::Verdict Roster::judge(BuildId build) {
  if (!ledger_) {
    return Verdict::wait;
  }
  if (!held_.contains(build) && expected_.at(build) != *ledger_) {
    return Verdict::lost;
  }
  held_.insert(build);
  return Verdict::assign;
}

}  // namespace drover
