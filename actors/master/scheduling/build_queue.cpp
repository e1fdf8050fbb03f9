#include "actors/master/scheduling/build_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>
#include <utility>

namespace drover {

constexpr std::size_t warm_limit = 64;

bool BuildQueue::Agent::is_open() const {
  return presence.online && !draining && presence.trouble.empty() && !is_spent;
}

Ranking::Rank BuildQueue::JobState::rank() const {
  return rules.enabled && !is_full() ? Ranking::Rank({-rules.priority, running, served})
                                     : std::nullopt;
}

void BuildQueue::put_job(const JobRules& rules) {
  jobs_[rules.job].rules = rules;
  rerank(rules.job);
}

void BuildQueue::remove_job(const std::string& job) {
  // An attempt that was cancelled on its way back to the queue is still here.
  for (auto line = lines_.lower_bound({job, ""}); line != lines_.end() && line->first.first == job;
       line = lines_.lower_bound({job, ""})) {
    withdraw(line->second.numbers.begin()->first);
  }
  jobs_.erase(job);
}

void BuildQueue::admit(const AgentRecord& record, Time now) {
  Agent& agent = agents_[record.name] = {};
  agent.draining = record.draining;
  agent.offline_since = now;
  agent.presence.fingerprint = record.fingerprint;
  update(Presence::offline(record), now);
}

void BuildQueue::update(const Presence& presence, Time now) {
  const auto found = agents_.find(presence.agent);
  if (found == agents_.end() || found->second.presence.fingerprint != presence.fingerprint) {
    return;
  }
  Agent& agent = found->second;
  if (agent.presence.online && !presence.online) {
    agent.offline_since = now;
  }
  const bool has_new_labels = agent.labels.empty() || agent.presence.labels != presence.labels;
  agent.presence = presence;
  freed_.insert(presence.agent);
  if (has_new_labels) {
    agent.labels = {presence.labels.begin(), presence.labels.end()};
    agent.labels.insert(presence.agent);
    for (auto& line : lines_) {
      if (line.second.ranking == nullptr && line.second.labels.matches(agent.labels)) {
        refile(line, &tried_);
      }
    }
  }
}

void BuildQueue::drain(const std::string& name, bool draining) {
  if (const auto agent = agents_.find(name); agent != agents_.end()) {
    agent->second.draining = draining;
    freed_.insert(name);
  }
}

void BuildQueue::remove_agent(const std::string& name) {
  agents_.erase(name);
  freed_.erase(name);
  for (auto& [id, placement] : running_) {
    if (placement.agent == name) {
      placement.agent.clear();  // They must not count against a new agent of this name.
    }
  }
}

void BuildQueue::add(const QueuedAttempt& attempt) {
  jobs_.try_emplace(attempt.name.job);
  const Lines::key_type key{attempt.name.job, attempt.labels};
  auto line = lines_.find(key);
  if (line == lines_.end()) {
    line = lines_.emplace(key, Line{LabelExpression::parse(attempt.labels), {}, &untried_}).first;
  }
  refile(*line, line->second.ranking,
         [&] { line->second.numbers.emplace(attempt.id, attempt.name.number); });
  queued_.emplace(attempt.id, line);
}

void BuildQueue::withdraw(AttemptId id) {
  if (const auto entry = queued_.extract(id)) {
    const auto line = entry.mapped();
    refile(*line, line->second.ranking, [&] { line->second.numbers.erase(id); });
    if (line->second.numbers.empty()) {
      lines_.erase(line);
    }
  }
}

void BuildQueue::refile(Lines::value_type& entry, Ranking* ranking,
                        const std::function<void()>& edit) {
  const std::string& job = entry.first.first;
  Line& line = entry.second;
  if (line.ranking != nullptr && !line.numbers.empty()) {
    line.ranking->erase(job, line.numbers.begin()->first);
  }
  edit();
  line.ranking = ranking;
  if (ranking != nullptr && !line.numbers.empty()) {
    ranking->insert(job, jobs_.at(job).rank(), line.numbers.begin()->first);
  }
}

void BuildQueue::rerank(const std::string& name) {
  JobState& job = jobs_.at(name);
  const Ranking::Rank rank = job.rank();
  untried_.rerank(name, rank);
  tried_.rerank(name, rank);
  if (std::exchange(job.is_passed_over, !rank) && rank) {  // It has missed agents that became free.
    for (auto line = lines_.lower_bound({name, ""});
         line != lines_.end() && line->first.first == name; ++line) {
      if (line->second.ranking == &tried_) {
        refile(*line, &untried_);
      }
    }
  }
}

std::optional<Placement> BuildQueue::next() {
  if (paused_) {
    return std::nullopt;
  }
  const auto any = [](AttemptId) { return true; };
  const auto tried = first_for_freed_agents();
  for (auto untried = untried_.first(any); untried && (!tried || untried < tried);
       untried = untried_.first(any)) {
    auto& line = *queued_.at(untried->second);
    if (auto placement = place(line)) {
      return placement;
    }
    const bool has_match = std::ranges::any_of(agents_, [&](const auto& agent) {
      return line.second.labels.matches(agent.second.labels);
    });
    refile(line, has_match ? &tried_ : nullptr);
  }
  return tried ? place(*queued_.at(tried->second)) : std::nullopt;
}

std::optional<Ranking::Place> BuildQueue::first_for_freed_agents() {
  std::optional<Ranking::Place> best;
  std::erase_if(freed_, [&](const std::string& name) {
    const Agent& agent = agents_.at(name);
    const auto fits = [&](AttemptId attempt) {
      return queued_.at(attempt)->second.labels.matches(agent.labels);
    };
    const auto found = agent.is_free() ? tried_.first(fits) : std::nullopt;
    best = found && (!best || found < best) ? found : best;
    return !found;
  });
  return best;
}

std::optional<Placement> BuildQueue::place(Lines::value_type& line) {
  const std::string& job = line.first.first;
  const Agent* agent = best_agent(line.second, jobs_.at(job).rules);
  if (agent == nullptr) {
    return std::nullopt;
  }
  const auto [id, number] = *line.second.numbers.begin();
  const Presence& chosen = agent->presence;
  Placement placement{id, {job, number}, chosen.agent, chosen.ledger, chosen.fingerprint};
  withdraw(id);
  occupy(placement);
  return placement;
}

const BuildQueue::Agent* BuildQueue::best_agent(const Line& line, const JobRules& rules) const {
  const auto rank = [&](const Agent& agent) {
    const auto lacks = [&](const std::string& key) {
      return std::ranges::find(agent.warm, key) == agent.warm.end();
    };
    return std::tuple(lacks(rules.job), lacks(rules.tools), agent.busy);
  };
  const Agent* best = nullptr;
  for (const auto& [name, agent] : agents_) {
    if (agent.is_free() && line.labels.matches(agent.labels) &&
        (best == nullptr || rank(agent) < rank(*best))) {
      best = &agent;
    }
  }
  return best;
}

void BuildQueue::occupy(const Placement& placement) {
  std::string& name = running_.emplace(placement.id, placement).first->second.agent;
  JobState& job = jobs_[placement.name.job];
  ++job.running;
  job.served = ++turn_;
  rerank(placement.name.job);
  if (const auto agent = agents_.find(name);
      agent != agents_.end() && agent->second.presence.fingerprint == placement.fingerprint) {
    ++agent->second.busy;
    agent->second.is_spent = agent->second.presence.once;
  } else {
    name.clear();
  }
  remember(placement);
}

void BuildQueue::vacate(AttemptId id, bool has_run) {
  const auto entry = running_.extract(id);
  if (!entry) {
    return;
  }
  if (const auto job = jobs_.find(entry.mapped().name.job); job != jobs_.end()) {
    --job->second.running;
    rerank(job->first);
  }
  if (const auto agent = agents_.find(entry.mapped().agent); agent != agents_.end()) {
    --agent->second.busy;
    agent->second.is_spent = agent->second.is_spent && has_run;
    freed_.insert(agent->first);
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

std::string BuildQueue::explain(AttemptId id) const {
  if (const auto line = queued_.find(id); line != queued_.end()) {
    const std::string obstacle = job_obstacle(line->second->first.first);
    return obstacle.empty() ? agent_obstacle(*line->second) : obstacle;
  }
  if (const auto attempt = running_.find(id); attempt != running_.end()) {
    const auto agent = agents_.find(attempt->second.agent);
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
  if (job.is_full()) {
    return fmt::format("job {} is at its max_concurrent of {}", name,
                       job.rules.max_concurrent.value());
  }
  return "";
}

std::string BuildQueue::agent_obstacle(const Lines::value_type& line) const {
  const std::string& labels = line.first.second;
  const Agent* closed = nullptr;
  for (const auto& [name, agent] : agents_) {
    if (agent.presence.online && line.second.labels.matches(agent.labels)) {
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
