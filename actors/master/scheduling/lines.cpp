#include "actors/master/scheduling/lines.hpp"

namespace drover {

void Lines::rank(const std::string& group, const Ranking::Rank& rank) {
  const bool was_passed_over = !ranks_.contains(group);
  if (rank) {
    ranks_[group] = rank;
  } else {
    ranks_.erase(group);
  }
  untried_.rerank(group, rank);
  tried_.rerank(group, rank);
  if (was_passed_over && rank) {  // It has missed agents that became free.
    for (auto line = lines_.lower_bound({group, "", "", {}, {}});
         line != lines_.end() && std::get<0>(line->first) == group; ++line) {
      if (line->second.ranking == &tried_) {
        refile(*line, &untried_);
      }
    }
  }
}

void Lines::add(AttemptId attempt, const std::string& group, Demand demand) {
  const Key key{group, demand.text, demand.agent, demand.fingerprint, demand.needs};
  auto line = lines_.find(key);
  if (line == lines_.end()) {
    demand.labels = LabelExpression::parse(demand.text);
    line = lines_.emplace(key, Line{std::move(demand), {}, &untried_}).first;
  }
  refile(*line, line->second.ranking, [&] { line->second.attempts.insert(attempt); });
  attempts_.emplace(attempt, line);
}

void Lines::remove(AttemptId attempt) {
  if (const auto entry = attempts_.extract(attempt)) {
    const auto line = entry.mapped();
    refile(*line, line->second.ranking, [&] { line->second.attempts.erase(attempt); });
    if (line->second.attempts.empty()) {
      lines_.erase(line);
    }
  }
}

void Lines::note_new_labels(const Executors::Agent& agent) {
  for (auto& line : lines_) {
    if (line.second.ranking == nullptr && agent.matches(line.second.demand)) {
      refile(line, &tried_);
    }
  }
}

void Lines::refile(Map::value_type& entry, Ranking* ranking, const std::function<void()>& edit) {
  const std::string& group = std::get<0>(entry.first);
  Line& line = entry.second;
  if (line.ranking != nullptr && !line.attempts.empty()) {
    line.ranking->erase(group, *line.attempts.begin());
  }
  edit();
  line.ranking = ranking;
  if (ranking != nullptr && !line.attempts.empty()) {
    const auto rank = ranks_.find(group);
    ranking->insert(group, rank == ranks_.end() ? std::nullopt : rank->second,
                    *line.attempts.begin());
  }
}

std::optional<AttemptId> Lines::next() {
  const auto any = [](AttemptId) { return true; };
  const auto tried = first_for_freed_agents();
  for (auto untried = untried_.first(any); untried && (!tried || untried < tried);
       untried = untried_.first(any)) {
    auto& line = *attempts_.at(untried->second);
    if (executors_.has_taker(line.second.demand)) {
      return untried->second;
    }
    refile(line, executors_.has_match(line.second.demand) ? &tried_ : nullptr);
  }
  return tried ? std::optional(tried->second) : std::nullopt;
}

std::optional<Ranking::Place> Lines::first_for_freed_agents() {
  std::optional<Ranking::Place> best;
  std::erase_if(freed_, [&](const std::string& name) {
    const Executors::Agent* agent = executors_.find(name);
    const auto fits = [&](AttemptId attempt) { return agent->takes(*demand_of(attempt)); };
    const auto found = agent != nullptr && agent->has_room() ? tried_.first(fits) : std::nullopt;
    best = found && (!best || found < best) ? found : best;
    return !found;
  });
  return best;
}

std::vector<AttemptId> Lines::upcoming(std::size_t count) const {
  std::set<Ranking::Place> heads;
  for (const Ranking* ranking : {&untried_, &tried_}) {
    ranking->first([&, taken = std::size_t{0}](AttemptId head) mutable {
      heads.emplace(ranks_.at(std::get<0>(attempts_.at(head)->first)), head);
      return ++taken >= count;
    });
  }
  std::vector<AttemptId> order;
  while (!heads.empty() && order.size() < count) {
    auto [rank, attempt] = heads.extract(heads.begin()).value();
    order.push_back(attempt);
    const std::set<AttemptId>& line = attempts_.at(attempt)->second.attempts;
    if (const auto next = line.upper_bound(attempt); next != line.end()) {
      ++std::get<1>(*rank);  // Its group has one more running.
      heads.emplace(rank, *next);
    }
  }
  return order;
}

void Lines::for_each(
    const std::function<void(const Demand&, const std::set<AttemptId>&)>& visit) const {
  for (const auto& [key, line] : lines_) {
    if (ranks_.contains(std::get<0>(key))) {
      visit(line.demand, line.attempts);
    }
  }
}

const Demand* Lines::demand_of(AttemptId attempt) const {
  const auto found = attempts_.find(attempt);
  return found == attempts_.end() ? nullptr : &found->second->second.demand;
}

}  // namespace drover
