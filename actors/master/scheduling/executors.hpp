// The agents as the scheduler sees them: what each offers, how busy it is, and what it has run.
#pragma once

#include <chrono>
#include <deque>
#include <map>
#include <set>

#include "config/labels.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Where an attempt may run.
struct Demand {
  std::string text;
  LabelExpression labels;
  std::string agent;  ///< If set, no other will do: it has the build's workspace.
  Digest fingerprint;
  Needs needs;
};

class Executors {
 public:
  using Time = std::chrono::steady_clock::time_point;

  struct Agent {
    Presence presence;
    std::set<std::string> labels;  ///< With its name.
    Teams teams;                   ///< Those that it is reserved for.
    bool draining = false;
    bool is_spent = false;  ///< It is disposable, and has had its build.
    std::uint32_t busy = 0;
    Time offline_since;
    std::deque<std::string> warm;  ///< Recent jobs and tools, newest first.

    bool matches(const Demand& demand) const;
    /// A build that has its workspace here goes on, even when no other may come.
    bool is_open_to(const Demand& demand) const;
    bool has_room() const { return presence.online && busy < presence.executors; }
    bool takes(const Demand& demand) const {
      return has_room() && is_open_to(demand) && matches(demand);
    }
    AgentView view(const std::string& name, Time now) const;
    /// Notes that it has the workspace and the jars of this job.
    void remember(const JobRules& job);
  };

  void admit(const AgentRecord& record, Time now);
  void remove(const std::string& name) { agents_.erase(name); }

  /// Null if there is none.
  Agent* find(const std::string& name);
  const Agent* find(const std::string& name) const {
    return const_cast<Executors&>(*this).find(name);
  }
  /// Null also if the name has passed to another.
  Agent* find(const std::string& name, const Digest& fingerprint);
  const Agent* find(const std::string& name, const Digest& fingerprint) const;

  bool has_taker(const Demand& demand) const;
  bool has_match(const Demand& demand) const;
  /// Null if none takes it now. `preferred` wins, and then one with the job's workspace or jars.
  const Agent* best(const Demand& demand, const JobRules& job, const std::string& preferred) const;
  /// Why none does.
  std::string obstacle(const Demand& demand) const;

  std::vector<AgentView> views(Time now) const;

 private:
  std::map<std::string, Agent> agents_;
};

}  // namespace drover
