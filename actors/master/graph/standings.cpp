#include "actors/master/graph/standings.hpp"

#include <algorithm>
#include <functional>
#include <utility>

#include "config/rules.hpp"
#include "config/units.hpp"

namespace drover {

using enum Standing::Kind;

Standings::Standings(const Graph& graph, const BuildRecord& build)
    : graph_(graph), build_(build), standings_(graph.nodes().size()), open_(graph.order()) {
  update();
}

void Standings::update() {
  note_new_records();
  std::ranges::for_each(open_, std::bind_front(&Standings::note_final_failure, this));
  Predecessors needs;
  const Graph::Indices* known = nullptr;
  for (const Index index : open_) {
    if (std::exchange(known, graph_[index].needs.get()) != graph_[index].needs.get()) {
      needs = predecessors_of(index);
    }
    Standing& standing = standings_[index];
    standing.kind = judge(index, needs);
    standing.other = needs.unsettled.value_or(needs.not_passed.value_or(index));
    if (standing.is_settled()) {
      settle(index, needs);
    }
  }
  std::erase_if(open_, [this](Index index) { return standings_[index].is_settled(); });
}

void Standings::note_new_records() {
  const auto of = [this](const std::string& stage) -> Standing& {
    return standings_[graph_.find(stage).front()];
  };
  for (; known_attempts_ < build_.attempts.size(); ++known_attempts_) {
    of(build_.attempts[known_attempts_].stage).attempts.push_back(known_attempts_);
  }
  for (; known_approvals_ < build_.approvals.size(); ++known_approvals_) {
    if (const std::string& stage = build_.approvals[known_approvals_].stage;
        stage != Approval::commit) {
      auto& approval = of(stage).approval;
      approval = approval.value_or(known_approvals_);
    }
  }
}

const AttemptRecord* Standings::last_attempt(Index index) const {
  const auto& attempts = standings_[index].attempts;
  return attempts.empty() ? nullptr : &build_.attempts[attempts.back()];
}

void Standings::note_final_failure(Index index) {
  const AttemptRecord* last = last_attempt(index);
  if (last != nullptr && last->outcome && has_failed(last->outcome->result) && !last->reused_from &&
      !graph_[index].stage->allow_failure && !may_try_again(index)) {
    failures_.emplace(graph_[index].group, index);
  }
}

bool Standings::may_try_again(Index index) const {
  const AttemptRecord& last = *last_attempt(index);
  if (!has_failed(last.outcome->result) || last.reused_from) {
    return false;
  }
  const auto is_lost = [this](std::size_t attempt) {
    return build_.attempts[attempt].outcome->result == BuildResult::lost;
  };
  const auto& attempts = standings_[index].attempts;
  const auto lost = static_cast<std::size_t>(std::ranges::count_if(attempts, is_lost));
  const Stage& stage = *graph_[index].stage;
  return is_lost(attempts.back()) ? lost <= stage.retries_when_lost
                                  : attempts.size() - lost <= stage.retries_when_failed;
}

std::string Standings::stopper(Index index) const {
  // A build that has ended with a stage unsettled was cancelled, or else caught by a backup.
  const char* otherwise = build_.outcome ? "the restoring of a backup" : "";
  if (build_.has_timed_out) {
    return "the build's timeout of " + describe_duration(graph_.job().timeout.value());
  }
  if (!build_.cancelled_by.empty()) {
    return build_.cancelled_by;
  }
  if (failures_.empty()) {
    return otherwise;
  }
  const Stage& stage = *graph_[index].stage;
  // A stage that is there for failures is spared another's.
  const auto failure = graph_.job().fail_fast && stage.run_on == RunOn::success ? failures_.begin()
                       : stage.fail_fast ? failures_.find(graph_[index].group)
                                         : failures_.end();
  return failure == failures_.end() ? otherwise
                                    : "the failure of stage " + graph_[failure->second].name;
}

Standings::Predecessors Standings::predecessors_of(Index index) const {
  Predecessors needs;
  for (const Index need : *graph_[index].needs) {
    const Standing& standing = standings_[need];
    if (!standing.is_settled()) {
      return {need};
    }
    // A failure explains more than what it has had cancelled.
    if (!standing.has_passed &&
        (!needs.not_passed || (standing.has_failure && !needs.has_failure))) {
      needs.not_passed = standing.result ? need : standing.other;
    }
    needs.has_failure = needs.has_failure || standing.has_failure;
  }
  return needs;
}

Standing::Kind Standings::judge(Index index, const Predecessors& needs) const {
  const Standing& standing = standings_[index];
  const Graph::Node& node = graph_[index];
  if (needs.unsettled) {
    return waiting;
  }
  if (const AttemptRecord* last = last_attempt(index)) {
    return !last->outcome                                   ? under_way
           : may_try_again(index) && stopper(index).empty() ? due
                                                            : ended;
  }
  if (node.stage->run_on == RunOn::success && needs.not_passed) {
    return skipped_by_need;
  }
  if (node.stage->run_on == RunOn::failure && !needs.has_failure) {
    return skipped_for_no_failure;
  }
  if (standing.kind == waiting && !node.when.is_blank() &&
      !node.when.holds(all_variables_of(index),
                       build_.revision ? build_.revision->paths : ChangedPaths())) {
    return skipped_by_when;
  }
  if (standing.approval && !build_.approvals[*standing.approval].is_given) {
    return rejected;
  }
  if (!stopper(index).empty()) {
    return stopped;
  }
  const bool has_question = !node.stage->approval.empty() && !standing.approval;
  return has_question || build_.lacks_approval() ? asking : due;
}

void Standings::settle(Index index, const Predecessors& needs) {
  Standing& standing = standings_[index];
  if (standing.kind == ended) {
    standing.result = last_attempt(index)->outcome->result;
  } else if (standing.kind == rejected || standing.kind == stopped) {
    standing.result = standing.kind == stopped && build_.has_timed_out ? BuildResult::timeout
                                                                       : BuildResult::cancelled;
  }
  const bool is_failed = standing.result && has_failed(*standing.result);
  const bool is_forgiven =
      is_failed && graph_[index].stage->allow_failure && standing.kind == ended;
  standing.has_passed = standing.result ? has_passed(*standing.result) || is_forgiven
                                        : standing.kind == skipped_by_when || !needs.not_passed;
  standing.has_failure = needs.has_failure || (is_failed && !is_forgiven);
}

Variables Standings::variables_of(Index index) const {
  const Graph::Node& node = graph_[index];
  Variables variables = build_.parameters;
  const auto overlay = [&](const Variables& more) {
    for (const auto& [name, value] : more) {
      variables[name] = value;
    }
  };
  for (const Index earlier : graph_.order()) {
    if (const AttemptRecord* attempt = node.ancestors[earlier] ? last_attempt(earlier) : nullptr) {
      overlay(attempt->outputs);
    }
  }
  overlay(node.matrix);
  overlay(build_.cause_variables());
  if (build_.has_stages) {
    variables["STAGE_NAME"] = node.name;
    variables.try_emplace("PIPELINE_RESULT", name_of(result_before(index)));
  }
  return variables;
}

BuildResult Standings::result_before(Index index) const {
  BuildResult found = BuildResult::success;
  for (const Index earlier : graph_.order()) {
    const Standing& standing = standings_[earlier];
    if (!graph_[index].ancestors[earlier] || !standing.result) {
      continue;
    }
    if (standing.has_failure) {
      return BuildResult::failure;
    }
    if (*standing.result != BuildResult::success && found != BuildResult::cancelled) {
      found = standing.has_passed ? BuildResult::unstable : BuildResult::cancelled;
    }
  }
  return found;
}

Variables Standings::all_variables_of(Index index) const {
  Variables variables = variables_of(index);
  variables.insert(
      {{"JOB_NAME", build_.name.job}, {"BUILD_NUMBER", std::to_string(build_.name.number)}});
  result_of([&] {  // If a value grows too long, the stage fails when it is due.
    Variables own = graph_.work_of(index, variables).environment;
    for (auto& [name, value] : own) {
      value = expand_variables(value, variables);
    }
    variables.merge(own);
  });
  return variables;
}

}  // namespace drover
