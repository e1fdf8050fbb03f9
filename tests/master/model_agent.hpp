// An agent reduced to what reconciliation relies on: it records a build before it starts it, keeps
// the record until it is told to forget it, and changes its ledger when records may have vanished.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "messages/session.hpp"

namespace drover::test {

class ModelAgent {
 public:
  std::string ledger() const { return "boot " + std::to_string(boots_); }
  bool is_cancelled(BuildId id) const { return builds_.contains(id) && builds_.at(id).cancelled; }
  /// How often the build's steps began, in all of the agent's lives.
  int starts(BuildId id) const { return starts_.contains(id) ? starts_.at(id) : 0; }

  std::vector<BuildId> held() const {
    std::vector<BuildId> ids;
    ids.reserve(builds_.size());
    for (const auto& entry : builds_) {
      ids.push_back(entry.first);
    }
    return ids;
  }

  Hello hello() const { return {.executors = 3, .ledger = ledger(), .builds = held()}; }

  std::optional<Report> assign(BuildId id, bool cancelled) {
    Build& build = builds_[id];
    build.cancelled = build.cancelled || cancelled;
    return build.report;
  }

  void forget(BuildId id) {
    if (builds_.contains(id)) {
      builds_.at(id).forgotten = true;
    }
  }

  /// Takes a build one stage further: started, ended, removed.
  std::optional<Report> work_on(BuildId id) {
    Build& build = builds_.at(id);
    if (build.forgotten) {
      builds_.erase(id);
    } else if (!build.recorded) {
      build.recorded = true;
      ++starts_[id];
    } else if (!build.report) {
      return build.report = ending(id, build.cancelled ? Outcome::cancelled("asked") : Outcome{});
    }
    return std::nullopt;
  }

  /// Only the records and the running steps survive.
  void crash() {
    std::erase_if(builds_, [](const auto& entry) { return !entry.second.recorded; });
    for (auto& [id, build] : builds_) {
      build.cancelled = build.forgotten = false;
    }
  }

  /// The steps die too, and so does each record of which `vanishes()` says so.
  void reboot(const auto& vanishes) {
    crash();
    ++boots_;
    std::erase_if(builds_, [&](const auto&) { return vanishes(); });
    for (auto& [id, build] : builds_) {
      build.report = build.report.value_or(ending(id, Outcome::lost("rebooted")));
    }
  }

 private:
  struct Build {
    bool recorded = false;
    bool cancelled = false;
    bool forgotten = false;
    std::optional<Report> report;
  };

  static Report ending(BuildId id, Outcome outcome) {
    return {.build = id, .ended = true, .outcome = std::move(outcome)};
  }

  int boots_ = 1;
  std::map<BuildId, Build> builds_;
  std::map<BuildId, int> starts_;
};

}  // namespace drover::test
