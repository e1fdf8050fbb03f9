#include "actors/master/scheduling/forecast.hpp"

#include <algorithm>
#include <list>
#include <map>

namespace drover {
namespace {

/// A shorter build counts as this long, which bounds the reservations for one executor.
constexpr Duration shortest_run{100};
constexpr Duration longest_horizon = std::chrono::seconds(10);
constexpr std::size_t reservation_limit = 2000;
/// How many builds are tried on an agent that matches none of them.
constexpr std::size_t search_limit = 64;

std::optional<Placement> take_first_for(const std::string& agent, std::list<AttemptId>& attempts,
                                        const BuildQueue& queue) {
  auto attempt = attempts.begin();
  for (std::size_t tried = 0; attempt != attempts.end() && tried < search_limit;
       ++attempt, ++tried) {
    if (auto placement = queue.prospect(*attempt, agent)) {
      attempts.erase(attempt);
      return placement;
    }
  }
  return std::nullopt;
}

}  // namespace

std::vector<Placement> forecast_starts(const BuildQueue& queue, BuildQueue::Time now,
                                       Duration commit_time) {
  // A forecast may wait for two commits, and must last until the next has waited for two more.
  const Duration horizon = std::clamp(4 * commit_time, BuildQueue::horizon, longest_horizon);
  std::multimap<BuildQueue::Time, std::string> openings;
  for (auto& [end, agent] : queue.expected_ends()) {
    if (std::chrono::abs(end - now) <= horizon) {
      openings.emplace(std::max(end, now), std::move(agent));
    }
  }

  std::map<std::string, std::list<AttemptId>> reserved;
  std::list<AttemptId> unreserved;
  for (const AttemptId attempt : queue.upcoming(
           std::min(reservation_limit,
                    openings.size() * static_cast<std::size_t>(horizon / shortest_run + 1)))) {
    const Placement* reservation = queue.reservations().find(attempt);
    (reservation != nullptr ? reserved[reservation->agent] : unreserved).push_back(attempt);
  }

  std::vector<Placement> starts;
  while (!openings.empty() && openings.begin()->first <= now + horizon) {
    const auto [time, agent] = *openings.begin();
    openings.erase(openings.begin());
    auto start = take_first_for(agent, reserved[agent], queue);
    start = start ? start : take_first_for(agent, unreserved, queue);
    if (start) {
      openings.emplace(time + std::max(queue.usual_time(start->name.job), shortest_run), agent);
      starts.push_back(std::move(*start));
    }
  }
  return starts;
}

}  // namespace drover
