#include "actors/master/scheduling/build_queue.hpp"

#include <utility>

namespace drover {

namespace {

/// A job's builds that have begun are ranked apart from its others. No job's name has a plus.
std::string group_of(const std::string& job, bool has_begun) { return has_begun ? job + "+" : job; }

}  // namespace

void BuildQueue::put_job(const JobRules& rules) {
  JobState& job = jobs_[rules.job];
  const bool took_builds = job.takes_builds();
  job.rules = rules;
  rerank(rules.job);
  if (job.takes_builds() != took_builds) {
    locks_.reconsider(job.rules.job);
  }
}

void BuildQueue::remove_job(const std::string& job) {
  // A build that was cancelled on its way back to the queue is still here.
  for (auto build = builds_.begin(); build != builds_.end();) {
    if (const BuildTicket& ticket = build++->second.ticket; ticket.name.job == job) {
      end_build(ticket.id);
    }
  }
  for (const bool has_begun : {false, true}) {
    lines_.rank(group_of(job, has_begun), std::nullopt);
  }
  jobs_.erase(job);
}

void BuildQueue::admit(const AgentRecord& record, Time now) {
  executors_.admit(record, now);
  update(Presence::offline(record), now);
}

void BuildQueue::update(const Presence& presence, Time now) {
  Executors::Agent* agent = executors_.find(presence.agent, presence.fingerprint);
  if (agent == nullptr) {
    return;
  }
  if (agent->presence.online && !presence.online) {
    agent->offline_since = now;
  }
  const bool has_new_labels = agent->labels.empty() || agent->presence.labels != presence.labels;
  agent->presence = presence;
  lines_.note_freed(presence.agent);
  if (has_new_labels) {
    agent->labels = {presence.labels.begin(), presence.labels.end()};
    agent->labels.insert(presence.agent);
    lines_.note_new_labels(*agent);
  }
}

void BuildQueue::drain(const std::string& name, bool draining) {
  if (Executors::Agent* agent = executors_.find(name)) {
    agent->draining = draining;
    lines_.note_freed(name);
  }
}

void BuildQueue::reserve(const std::string& name, const Teams& teams) {
  if (Executors::Agent* agent = executors_.find(name)) {
    agent->teams = teams;
    lines_.note_freed(name);
    lines_.note_new_labels(*agent);
  }
}

void BuildQueue::remove_agent(const std::string& name) {
  executors_.remove(name);
  for (auto& [id, placement] : running_) {
    if (placement.agent == name) {
      placement.agent.clear();  // They must not count against it if it joins again.
    }
  }
}

std::vector<Placement> BuildQueue::add(const Enqueue& order) {
  if (!jobs_.contains(order.build.name.job)) {
    put_job({order.build.name.job});
  }
  Build& build = builds_.try_emplace(order.build.id, Build{order.build}).first->second;
  std::vector<Placement> placed;
  for (const QueuedAttempt& attempt : order.attempts) {
    if (const auto running = running_.find(attempt.id); running != running_.end()) {
      placed.push_back(running->second);
    } else if (build.attempts.insert(attempt.id).second) {
      queued_.emplace(attempt.id, Queued{attempt, &build});
      if (attempt.reservation) {
        reservations_.adopt(*attempt.reservation);
      }
      if (attempt.lock.empty() && build.ticket.claims.lock.empty()) {
        line_up(attempt.id);
      } else {
        locks_.wait(attempt.id, build.ticket, attempt.lock);
      }
    }
  }
  return placed;
}

void BuildQueue::line_up(AttemptId id) {
  const auto& [entry, build, passed_over_at] = queued_.at(id);
  Demand demand{.text = entry.labels, .needs = entry.needs};
  if (const auto shared = workspaces_.find(build->ticket.id);
      entry.shares_workspace && shared != workspaces_.end()) {
    demand.agent = shared->second.first.agent;
    demand.fingerprint = shared->second.first.fingerprint;
  }
  lines_.add(id, group_of(build->ticket.name.job, build->has_begun), std::move(demand));
}

void BuildQueue::line_up_anew(const Build& build) {
  for (const AttemptId id : build.attempts) {
    if (lines_.demand_of(id) != nullptr) {
      lines_.remove(id);
      line_up(id);
    }
  }
}

void BuildQueue::rerank(const std::string& name) {
  const JobState& job = jobs_.at(name);
  for (const bool has_begun : {false, true}) {
    lines_.rank(group_of(name, has_begun),
                has_begun || job.takes_builds()
                    ? Ranking::Rank({-job.rules.priority, job.running, job.served, !has_begun})
                    : std::nullopt);
  }
}

std::optional<Placement> BuildQueue::next(Time now) {
  locks_.review(
      [this](BuildId id) {
        const Build& build = builds_.at(id);
        return build.has_begun || jobs_.at(build.ticket.name.job).takes_builds();
      },
      [this](AttemptId id, bool has_turn) { has_turn ? line_up(id) : lines_.remove(id); });
  const auto id = paused_ ? std::nullopt : lines_.next();
  if (!id) {
    return std::nullopt;
  }
  Placement placement = choose(*id, now);
  queued_.erase(placement.id);
  lines_.remove(placement.id);
  locks_.leave(placement.id);
  occupy(placement, now);
  placement.is_reserved = reservations_.covers(placement);
  reservations_.forget(placement.id);
  return placement;
}

Placement BuildQueue::choose(AttemptId first, Time now) {
  auto& [entry, build, passed_over_at] = queued_.at(first);
  const JobRules& rules = jobs_.at(build->ticket.name.job).rules;
  const Placement* reserved = reservations_.find(first);
  const bool has_inputs = !entry.preferred_agent.empty();
  const Presence& agent =
      executors_
          .best(*lines_.demand_of(first), rules,
                reserved == nullptr || has_inputs ? entry.preferred_agent : reserved->agent)
          ->presence;
  if (reserved != nullptr && reserved->agent != agent.agent && prospect(first, agent.agent) &&
      now - passed_over_at.value_or(now) < horizon) {
    for (const AttemptId own : reservations_.committed_on(agent.agent)) {
      if (const auto instead = prospect(own, agent.agent);
          instead && jobs_.at(instead->name.job).rules.priority == rules.priority) {
        passed_over_at = passed_over_at.value_or(now);
        return *instead;
      }
    }
  }
  return placement_on(agent, first);
}

Placement BuildQueue::placement_on(const Presence& agent, AttemptId id) const {
  const Queued& queued = queued_.at(id);
  const BuildTicket& ticket = queued.build->ticket;
  Placement placement{id,           ticket.id,         ticket.name,      agent.agent,
                      agent.ledger, agent.fingerprint, queued.entry.lock};
  placement.workspace_slot = queued.entry.shares_workspace ? slot_for(placement) : 0;
  return placement;
}

/// After a crash it would count as running, so it must claim nothing that another may hold then.
std::optional<Placement> BuildQueue::prospect(AttemptId id, const std::string& name) const {
  const Demand* demand = lines_.demand_of(id);
  const Executors::Agent* agent = executors_.find(name);
  if (paused_ || demand == nullptr || agent == nullptr || agent->presence.once ||
      !agent->is_open_to(*demand) || !agent->matches(*demand)) {
    return std::nullopt;
  }
  const Queued& queued = queued_.at(id);
  const JobRules& rules = jobs_.at(queued.build->ticket.name.job).rules;
  return rules.enabled && !rules.max_concurrent && queued.build->ticket.claims == Claims() &&
                 queued.entry.lock.empty()
             ? std::optional(placement_on(agent->presence, id))
             : std::nullopt;
}

Duration BuildQueue::usual_time(const std::string& job) const {
  return jobs_.at(job).last_time.value_or(last_time_);
}

std::vector<std::pair<BuildQueue::Time, std::string>> BuildQueue::expected_ends() const {
  std::vector<std::pair<Time, std::string>> ends;
  ends.reserve(running_.size());
  for (const auto& [id, running] : running_) {
    ends.emplace_back(running.since + usual_time(running.name.job), running.agent);
  }
  return ends;
}

/// The build's own, or else the lowest that is free, since that has the most recent files.
std::uint32_t BuildQueue::slot_for(const Placement& placement) const {
  if (const auto own = workspaces_.find(placement.build); own != workspaces_.end()) {
    return own->second.first.workspace_slot;
  }
  std::set<std::uint32_t> taken;
  for (const auto& [build, workspace] : workspaces_) {
    if (workspace.first.agent == placement.agent &&
        workspace.first.name.job == placement.name.job) {
      taken.insert(workspace.first.workspace_slot);
    }
  }
  std::uint32_t slot = 1;
  while (taken.contains(slot)) {
    ++slot;
  }
  return slot;
}

void BuildQueue::restore(const OpenBuild& open) {
  add(open.queued);
  Build& build = builds_.at(open.queued.build.id);
  if (const auto& first = open.shared_workspace) {
    workspaces_[build.ticket.id] = {*first, 1};
    if (Executors::Agent* agent = executors_.find(first->agent, first->fingerprint)) {
      agent->is_spent = agent->presence.once;
    }
  }
  if (open.has_begun) {
    begin(build);
  }
}

void BuildQueue::begin(Build& build) {
  build.has_begun = true;
  JobState& job = jobs_.at(build.ticket.name.job);
  ++job.begun;
  ++begun_;
  locks_.hold(build.ticket);
  if (job.is_full()) {
    locks_.reconsider(job.rules.job);
  }
  line_up_anew(build);
  rerank(job.rules.job);
}

void BuildQueue::occupy(const Placement& placement, Time now) {
  running_.emplace(placement.id, Running{placement, now});
  Build& build = builds_.at(placement.build);
  build.attempts.insert(placement.id);
  JobState& job = jobs_.at(placement.name.job);
  ++job.running;
  job.served = ++turn_;
  rerank(placement.name.job);
  if (!build.has_begun) {
    begin(build);
  }
  locks_.hold(placement.id, build.ticket, placement.lock);
  if (placement.workspace_slot != 0 &&
      ++workspaces_.try_emplace(placement.build, Workspace{placement}).first->second.uses == 1) {
    line_up_anew(build);
  }
  if (Executors::Agent* agent = executors_.find(placement.agent, placement.fingerprint)) {
    ++agent->busy;
    agent->is_spent = agent->presence.once;
    agent->remember(job.rules);
  }
}

void BuildQueue::vacate(AttemptId id, bool has_run, Time now) {
  locks_.leave(id);
  reservations_.forget(id);
  if (const auto queued = queued_.extract(id)) {
    lines_.remove(id);
    queued.mapped().build->attempts.erase(id);
  } else if (const auto running = running_.extract(id)) {
    Build& build = builds_.at(running.mapped().build);
    build.attempts.erase(id);
    release_executor(running.mapped(), has_run);
    if (has_run) {
      jobs_.at(build.ticket.name.job).last_time = last_time_ =
          std::chrono::duration_cast<Duration>(now - running.mapped().since);
    }
    if (build.ticket.claims.is_one_attempt) {
      end_build(build.ticket.id);
    }
  }
}

void BuildQueue::release_executor(const Placement& placement, bool has_run) {
  --jobs_.at(placement.name.job).running;
  rerank(placement.name.job);
  bool is_used = has_run;
  if (placement.workspace_slot != 0 && !has_run) {
    is_used = --workspaces_.at(placement.build).uses > 0;
    if (!is_used) {
      workspaces_.erase(placement.build);
      line_up_anew(builds_.at(placement.build));
    }
  }
  if (Executors::Agent* agent = executors_.find(placement.agent, placement.fingerprint)) {
    --agent->busy;
    agent->is_spent = agent->is_spent && is_used;
    lines_.note_freed(placement.agent);
  }
}

void BuildQueue::end_build(BuildId id) {
  const auto found = builds_.find(id);
  if (found == builds_.end()) {
    return;
  }
  Build& build = found->second;
  // Any that runs was placed after its build had ended.
  for (const AttemptId attempt : std::exchange(build.attempts, {})) {
    locks_.leave(attempt);
    lines_.remove(attempt);
    queued_.erase(attempt);
    reservations_.forget(attempt);
    if (const auto running = running_.extract(attempt)) {
      release_executor(running.mapped(), false);
    }
  }
  if (JobState& job = jobs_.at(build.ticket.name.job); build.has_begun) {
    if (job.is_full()) {
      locks_.reconsider(job.rules.job);
    }
    --job.begun;
    --begun_;
    locks_.release(build.ticket);
    rerank(job.rules.job);
  }
  workspaces_.erase(id);
  builds_.erase(found);
}

void BuildQueue::remember(const Placement& placement) {
  Executors::Agent* agent = executors_.find(placement.agent);
  if (const auto job = jobs_.find(placement.name.job); agent != nullptr && job != jobs_.end()) {
    agent->remember(job->second.rules);
  }
}

}  // namespace drover
