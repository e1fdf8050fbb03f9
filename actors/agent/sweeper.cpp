#include "actors/agent/sweeper.hpp"

#include <algorithm>

#include "actors/agent/shared_workspace.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {

constexpr std::chrono::hours sweep_interval{1};

std::function<Sweeper::Findings()> Sweeper::next_look(Time now) const {
  return [&home = home_, &settings = settings_, is_due = now >= next_sweep_] {
    const auto trouble = result_of([&] { return home.disk_trouble(settings.min_free_disk); });
    Findings found{trouble ? trouble.value() : trouble.error().what()};
    const bool is_short = !found.trouble.empty();
    result_of([&] { found.set_aside = home.set_aside(); });
    if (is_short || is_due) {
      const Duration age = is_short ? Duration{} : settings.workspace_age;
      found.idle.emplace();
      result_of([&] { found.idle = idle_workspaces(home.workspaces(), age); });
      result_of([&] { std::erase_if(*found.idle, is_owned); });
      std::ranges::copy_if(found.set_aside, std::back_inserter(*found.idle), is_set_aside);
    }
    return found;
  };
}

std::optional<fs::path> Sweeper::choose(const Findings& found, const std::set<fs::path>& used,
                                        Time now) {
  if (!found.idle || being_removed_) {
    return std::nullopt;
  }
  for (const fs::path& workspace : *found.idle) {
    if (!used.contains(first_choice_of(workspace)) && !undeletable_.contains(workspace)) {
      return being_removed_ = workspace;
    }
  }
  if (now >= next_sweep_) {
    std::erase_if(undeletable_, is_set_aside);
    next_sweep_ = now + sweep_interval;
  }
  return std::nullopt;
}

void Sweeper::removal_ended(const Result<Done>& outcome) {
  if (!outcome) {
    undeletable_.insert(*being_removed_);
    report_warning("cannot remove an old workspace: {}", outcome.error().what());
  }
  being_removed_.reset();
}

fs::path Sweeper::workspace_for(const std::string& job, std::set<fs::path> used) const {
  if (being_removed_) {
    used.insert(first_choice_of(*being_removed_));
  }
  return unused_workspace(home_.workspaces(), job, used);
}

}  // namespace drover
