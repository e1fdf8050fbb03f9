#include "actors/master/scheduling/executors.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace drover {

namespace {

constexpr std::size_t warm_limit = 64;

/// Empty if it has none.
std::string complaint_of(const Executors::Agent& agent, const Demand& demand) {
  const Presence& presence = agent.presence;
  return presence.trouble.empty() ? demand.needs.unmet_by(presence.shortcomings, agent.teams)
                                  : "says " + presence.trouble;
}

}  // namespace

bool Executors::Agent::matches(const Demand& demand) const {
  return (demand.agent.empty()
              ? teams.admits(demand.needs.team)
              : demand.agent == presence.agent && demand.fingerprint == presence.fingerprint) &&
         demand.labels.matches(labels);
}

bool Executors::Agent::is_open_to(const Demand& demand) const {
  return presence.online && complaint_of(*this, demand).empty() &&
         (!demand.agent.empty() || (!draining && !is_spent));
}

void Executors::Agent::remember(const JobRules& job) {
  for (const std::string& key : {job.jars_key, job.job}) {
    if (!key.empty()) {
      std::erase(warm, key);
      warm.push_front(key);
    }
  }
  warm.resize(std::min(warm.size(), warm_limit));
}

void Executors::admit(const AgentRecord& record, Time now) {
  agents_[record.name] = {.presence = {.fingerprint = record.fingerprint},
                          .teams = record.teams,
                          .draining = record.draining,
                          .offline_since = now};
}

Executors::Agent* Executors::find(const std::string& name) {
  const auto found = agents_.find(name);
  return found == agents_.end() ? nullptr : &found->second;
}

Executors::Agent* Executors::find(const std::string& name, const Digest& fingerprint) {
  Agent* agent = find(name);
  return agent != nullptr && agent->presence.fingerprint == fingerprint ? agent : nullptr;
}

const Executors::Agent* Executors::find(const std::string& name, const Digest& fingerprint) const {
  return const_cast<Executors&>(*this).find(name, fingerprint);
}

bool Executors::has_taker(const Demand& demand) const {
  return std::ranges::any_of(agents_,
                             [&](const auto& entry) { return entry.second.takes(demand); });
}

bool Executors::has_match(const Demand& demand) const {
  return std::ranges::any_of(agents_,
                             [&](const auto& entry) { return entry.second.matches(demand); });
}

const Executors::Agent* Executors::best(const Demand& demand, const JobRules& job,
                                        const std::string& preferred) const {
  const auto rank = [&](const Agent& agent) {
    const auto lacks = [&](const std::string& key) {
      return std::ranges::find(agent.warm, key) == agent.warm.end();
    };
    return std::tuple(agent.presence.agent != preferred, lacks(job.job), lacks(job.jars_key),
                      agent.busy);
  };
  using Rank = decltype(rank(Agent{}));
  const Rank unbeatable(preferred.empty(), false, job.jars_key.empty(), 0);
  const Agent* found = nullptr;
  Rank least;
  for (const auto& [name, agent] : agents_) {
    if (!agent.has_room()) {  // True of most agents on a busy farm, and quicker to see than a rank.
      continue;
    }
    if (const Rank own = rank(agent); (found == nullptr || own < least) && agent.takes(demand)) {
      found = &agent;
      least = own;
      if (least == unbeatable) {
        break;
      }
    }
  }
  return found;
}

std::string Executors::obstacle(const Demand& demand) const {
  if (!demand.agent.empty()) {
    const Agent* agent = find(demand.agent, demand.fingerprint);
    return fmt::format("agent {} has the build's workspace, and {}", demand.agent,
                       agent == nullptr            ? "has been removed"
                       : !agent->presence.online   ? "is offline"
                       : !agent->matches(demand)   ? "doesn't match " + demand.text
                       : agent->is_open_to(demand) ? "all its executors are busy"
                                                   : complaint_of(*agent, demand));
  }
  const Agent* closed = nullptr;
  for (const auto& [name, agent] : agents_) {
    if (agent.presence.online && agent.matches(demand)) {
      if (agent.is_open_to(demand)) {
        return demand.text.empty()
                   ? "all executors are busy"
                   : fmt::format("all executors that match {} are busy", demand.text);
      }
      closed = &agent;
    }
  }
  if (closed == nullptr) {
    if (std::ranges::any_of(agents_, [&](const auto& entry) {
          return entry.second.presence.online && demand.labels.matches(entry.second.labels);
        })) {
      return "the agents that would fit are reserved for other teams";
    }
    return demand.text.empty() ? "no agent is online"
                               : fmt::format("no online agent matches {}", demand.text);
  }
  const bool is_only_spent = closed->is_spent && closed->presence.trouble.empty();
  return fmt::format("no agent that fits takes builds: {} {}", closed->presence.agent,
                     closed->draining ? "is draining"
                     : is_only_spent  ? "runs one build only"
                                      : complaint_of(*closed, demand));
}

AgentView Executors::Agent::view(const std::string& name, Time now) const {
  AgentView view{name, AgentState::offline, presence.labels, presence.executors, busy};
  view.is_drained = draining;
  view.teams = teams;
  if (presence.online) {
    view.state = draining ? AgentState::draining : AgentState::online;
    view.why = presence.trouble;
    view.shortcomings = presence.shortcomings;
  } else {
    view.offline_for = std::chrono::duration_cast<Duration>(now - offline_since);
  }
  return view;
}

std::vector<AgentView> Executors::views(Time now) const {
  std::vector<AgentView> found;
  found.reserve(agents_.size());
  for (const auto& [name, agent] : agents_) {
    found.push_back(agent.view(name, now));
  }
  return found;
}

}  // namespace drover
