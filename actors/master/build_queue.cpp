#include "actors/master/build_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

namespace drover {

constexpr std::size_t warm_limit = 64;

bool BuildQueue::Agent::is_open() const {
  return presence.online && !draining && presence.trouble.empty() && !is_spent;
}

void BuildQueue::put_job(const JobRules& rules) { jobs_[rules.job].rules = rules; }

void BuildQueue::remove_job(const std::string& job) {
  // A build that was cancelled on its way back to the queue is still here.
  std::erase_if(queued_, [&](const auto& build) { return build.second->first.first == job; });
  std::erase_if(lanes_, [&](const auto& lane) { return lane.first.first == job; });
  jobs_.erase(job);
}

void BuildQueue::admit(const AgentRecord& record, Time now) {
  Agent& agent = agents_[record.name] = {};
  agent.draining = record.draining;
  agent.offline_since = now;
  update({record.name, false, record.labels, record.executors, record.once}, now);
}

void BuildQueue::update(const Presence& presence, Time now) {
  const auto found = agents_.find(presence.agent);
  if (found == agents_.end()) {
    return;
  }
  Agent& agent = found->second;
  if (agent.presence.online && !presence.online) {
    agent.offline_since = now;
  }
  agent.presence = presence;
  agent.labels = {presence.labels.begin(), presence.labels.end()};
  agent.labels.insert(presence.agent);
  offer(agent);
}

void BuildQueue::drain(const std::string& name, bool draining) {
  if (const auto agent = agents_.find(name); agent != agents_.end()) {
    agent->second.draining = draining;
    offer(agent->second);
  }
}

void BuildQueue::remove_agent(const std::string& name) {
  agents_.erase(name);
  for (auto& [id, placement] : running_) {
    if (placement.agent == name) {
      placement.agent.clear();  // They must not count against a new agent of this name.
    }
  }
}

void BuildQueue::add(const QueuedBuild& build) {
  const LaneKey key{build.name.job, build.labels};
  auto lane = lanes_.find(key);
  if (lane == lanes_.end()) {
    lane = lanes_.emplace(key, Lane{LabelExpression::parse(build.labels)}).first;
  }
  lane->second.numbers.emplace(build.id, build.name.number);
  queued_.emplace(build.id, lane);
  jobs_.try_emplace(build.name.job);
}

void BuildQueue::withdraw(BuildId id) {
  if (const auto entry = queued_.extract(id)) {
    const auto lane = entry.mapped();
    lane->second.numbers.erase(id);
    if (lane->second.numbers.empty()) {
      lanes_.erase(lane);
    }
  }
}

std::optional<Placement> BuildQueue::next() {
  for (auto lane = most_deserving_lane(); lane != lanes_.end(); lane = most_deserving_lane()) {
    const std::string& job = lane->first.first;
    if (const Agent* agent = best_agent(lane->second, jobs_.at(job).rules)) {
      const auto [id, number] = *lane->second.numbers.begin();
      const Placement placement{id, {job, number}, agent->presence.agent, agent->presence.ledger};
      withdraw(id);
      occupy(placement);
      return placement;
    }
    lane->second.blocked = true;
  }
  return std::nullopt;
}

BuildQueue::Lanes::iterator BuildQueue::most_deserving_lane() {
  const auto rank = [this](const Lanes::value_type& lane) {
    const JobState& job = jobs_.at(lane.first.first);
    return std::tuple(-job.rules.priority, job.running, job.served,
                      lane.second.numbers.begin()->first);
  };
  auto best = lanes_.end();
  for (auto lane = lanes_.begin(); lane != lanes_.end(); ++lane) {
    if (!lane->second.blocked && job_obstacle(lane->first.first).empty() &&
        (best == lanes_.end() || rank(*lane) < rank(*best))) {
      best = lane;
    }
  }
  return best;
}

const BuildQueue::Agent* BuildQueue::best_agent(const Lane& lane, const JobRules& rules) const {
  const auto rank = [&](const Agent& agent) {
    const auto lacks = [&](const std::string& key) {
      return std::ranges::find(agent.warm, key) == agent.warm.end();
    };
    return std::tuple(lacks(rules.job), lacks(rules.tools), agent.busy);
  };
  const Agent* best = nullptr;
  for (const auto& [name, agent] : agents_) {
    if (agent.is_free() && lane.labels.matches(agent.labels) &&
        (best == nullptr || rank(agent) < rank(*best))) {
      best = &agent;
    }
  }
  return best;
}

void BuildQueue::offer(const Agent& agent) {
  for (auto& [key, lane] : lanes_) {
    if (lane.blocked && agent.is_free() && lane.labels.matches(agent.labels)) {
      lane.blocked = false;
    }
  }
}

void BuildQueue::occupy(const Placement& placement) {
  running_.emplace(placement.id, placement);
  JobState& job = jobs_[placement.name.job];
  ++job.running;
  job.served = ++turn_;
  if (const auto agent = agents_.find(placement.agent); agent != agents_.end()) {
    ++agent->second.busy;
    agent->second.is_spent = agent->second.presence.once;
  }
  remember(placement);
}

void BuildQueue::vacate(BuildId id, bool has_run) {
  const auto entry = running_.extract(id);
  if (!entry) {
    return;
  }
  if (const auto job = jobs_.find(entry.mapped().name.job); job != jobs_.end()) {
    --job->second.running;
  }
  if (const auto agent = agents_.find(entry.mapped().agent); agent != agents_.end()) {
    --agent->second.busy;
    agent->second.is_spent = agent->second.is_spent && has_run;
    offer(agent->second);
  }
}

void BuildQueue::remember(const Placement& placement) {
  const auto agent = agents_.find(placement.agent);
  const auto job = jobs_.find(placement.name.job);
  if (agent == agents_.end() || job == jobs_.end()) {
    return;
  }
  auto& warm = agent->second.warm;
  for (const std::string& key : {job->second.rules.tools, job->first}) {
    if (!key.empty()) {
      std::erase(warm, key);
      warm.push_front(key);
    }
  }
  warm.resize(std::min(warm.size(), warm_limit));
}

std::string BuildQueue::explain(BuildId id) const {
  if (const auto lane = queued_.find(id); lane != queued_.end()) {
    const std::string obstacle = job_obstacle(lane->second->first.first);
    return obstacle.empty() ? agent_obstacle(*lane->second) : obstacle;
  }
  if (const auto build = running_.find(id); build != running_.end()) {
    const auto agent = agents_.find(build->second.agent);
    if (agent != agents_.end() && !agent->second.presence.online) {
      return fmt::format("agent {} is offline; the build reports when it returns", agent->first);
    }
    if (agent != agents_.end() && agent->second.presence.trouble.starts_with("its disk")) {
      return fmt::format("it may be waiting for room on agent {}: {}", agent->first,
                         agent->second.presence.trouble);
    }
  }
  return "";
}

std::string BuildQueue::job_obstacle(const std::string& name) const {
  const JobState& job = jobs_.at(name);
  if (paused_) {
    return "the queue is paused";
  }
  if (!job.rules.enabled) {
    return fmt::format("job {} is disabled", name);
  }
  if (job.rules.max_concurrent && job.running >= *job.rules.max_concurrent) {
    return fmt::format("job {} is at its max_concurrent of {}", name, *job.rules.max_concurrent);
  }
  return "";
}

std::string BuildQueue::agent_obstacle(const Lanes::value_type& lane) const {
  const std::string& labels = lane.first.second;
  const Agent* closed = nullptr;
  for (const auto& [name, agent] : agents_) {
    if (agent.presence.online && lane.second.labels.matches(agent.labels)) {
      if (agent.is_open()) {
        return labels.empty() ? "all executors are busy"
                              : fmt::format("all executors that match {} are busy", labels);
      }
      closed = &agent;
    }
  }
  if (closed == nullptr) {
    return labels.empty() ? "no agent is online"
                          : fmt::format("no online agent matches {}", labels);
  }
  const std::string& trouble = closed->presence.trouble;
  return fmt::format("no agent that fits takes builds: {} {}", closed->presence.agent,
                     closed->draining  ? "is draining"
                     : trouble.empty() ? "runs one build only"
                                       : "says " + trouble);
}

std::vector<AgentView> BuildQueue::agents(Time now) const {
  std::vector<AgentView> views;
  for (const auto& [name, agent] : agents_) {
    AgentView view{name, AgentState::offline, agent.presence.labels, agent.presence.executors,
                   agent.busy};
    if (agent.presence.online) {
      view.state = agent.draining ? AgentState::draining : AgentState::online;
      view.why = agent.presence.trouble;
    } else {
      view.offline_for = std::chrono::duration_cast<Duration>(now - agent.offline_since);
    }
    views.push_back(std::move(view));
  }
  return views;
}

}  // namespace drover
