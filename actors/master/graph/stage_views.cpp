#include "actors/master/graph/stage_views.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/rules.hpp"
#include "config/wording.hpp"

namespace drover {

namespace {

using enum Standing::Kind;
using Index = Graph::Index;

int severity(BuildResult result) {
  using enum BuildResult;
  constexpr std::array order{success, unstable, cancelled, failure, timeout, lost};
  return static_cast<int>(std::ranges::find(order, result) - order.begin());
}

std::string question_about_fork(const BuildRecord& build) {
  return fmt::format("The commit {} comes from a fork. May it run?", build.revision->commit);
}

std::string question_of(const Standings& standings, Index index) {
  if (standings.build().lacks_approval()) {
    return question_about_fork(standings.build());
  }
  const std::string& question = standings.graph()[index].stage->approval;
  const auto expanded =
      result_of([&] { return expand_variables(question, standings.all_variables_of(index)); });
  return expanded ? expanded.value() : question;
}

std::string false_condition(const Standings& standings, Index index) {
  const Graph::Node& node = standings.graph()[index];
  Variables variables = standings.all_variables_of(index);
  std::vector<std::string> values;
  for (const std::string& name : node.when.variables()) {
    values.push_back(name + " is " + wording::quote(variables[name]));
  }
  return fmt::format("its condition is false: {}{}{}", node.stage->when,
                     values.empty() ? "" : ", where ", fmt::join(values, " and "));
}

std::string why_of(const Standings& standings, Index index) {
  const Standing& standing = standings[index];
  const std::string& other = standings.graph()[standing.other].name;
  switch (standing.kind) {
    case waiting:
      return "waiting for stage " + other;
    case asking:
      return "waiting for an approval: " + question_of(standings, index);
    case due:
      break;
    case under_way:
      return standings.last_attempt(index)->waiting_for;
    case ended:
      return standings.last_attempt(index)->outcome->why;
    case rejected:
      return "rejected by " + standings.build().approvals[*standing.approval].by;
    case stopped:
      return stopped_by(standings.stopper(index)).why;
    case skipped_by_when:
      return false_condition(standings, index);
    case skipped_by_need:
      return fmt::format("stage {} {}", other, verb_for(standings[standing.other].result.value()));
    case skipped_for_no_failure:
      return "it runs only after a failure, and nothing that it needs has failed";
  }
  return "about to be queued";
}

/// Nothing if it was skipped.
std::optional<Outcome> contribution_of(const Standings& standings, Index index) {
  const Standing& standing = standings[index];
  if (!standing.result || standing.result == BuildResult::success) {
    return std::nullopt;
  }
  const std::string& name = standings.graph()[index].name;
  const std::string own = why_of(standings, index);
  const std::string why =
      standing.result == BuildResult::cancelled || standing.result == BuildResult::timeout
          ? fmt::format("stage {}: {}", name, own)  // It says which.
          : fmt::format("stage {} {}: {}", name, verb_for(*standing.result), own);
  if (standing.has_passed) {
    return Outcome::unstable(why);
  }
  return Outcome{*standing.result,
                 standing.kind == ended ? standings.last_attempt(index)->outcome->exit_code
                 : standing.result == BuildResult::timeout ? exit_timeout
                                                           : exit_cancelled,
                 why};
}

std::shared_ptr<const std::vector<std::string>> names_of(const Graph& graph,
                                                         const Graph::Indices& stages) {
  auto names = std::make_shared<std::vector<std::string>>();
  for (const Index index : stages) {
    names->push_back(graph[index].name);
  }
  return names;
}

void add_attempts(const BuildRecord& build, StageView& view) {
  if (view.attempts.empty()) {
    return;
  }
  const AttemptRecord& last = build.attempts[view.attempts.back()];
  view.started_at = build.attempts[view.attempts.front()].started_at;
  if (view.state == StageState::finished) {
    view.finished_at = last.finished_at;
  } else if (!last.outcome) {
    view.state = last.state == BuildState::queued ? StageState::queued : StageState::running;
  }
}

/// Gives each stage its `ready_at`, and marks the critical path.
void add_times(const Standings& standings, std::vector<StageView>& views) {
  const Timestamp start = standings.build().queued_at;
  std::vector<Timestamp> ends(views.size(), start);
  std::vector<std::optional<Index>> last_needs(views.size());
  Index last = 0;
  for (const Index index : standings.graph().order()) {
    const Graph::Indices& needs = *standings.graph()[index].needs;
    const auto end_of = [&](Index need) { return ends[need]; };
    if (!needs.empty()) {
      last_needs[index] = *std::ranges::max_element(needs, {}, end_of);
    }
    const Timestamp ready = last_needs[index] ? ends[*last_needs[index]] : start;
    if (standings[index].kind != waiting) {
      views[index].ready_at = ready;
    }
    const bool is_busy = standings[index].kind != waiting && !standings[index].is_settled();
    ends[index] =
        std::max(ready, is_busy ? Timestamp::max() : views[index].finished_at.value_or(ready));
    last = ends[index] > ends[last] ? index : last;
  }
  for (std::optional link = last; link; link = last_needs[*link]) {
    views[*link].is_critical = ends[*link] > views[*link].ready_at.value_or(Timestamp::max());
  }
}

}  // namespace

Outcome stopped_by(const std::string& by) {
  return Outcome::cancelled(fmt::format("cancelled by {} before it started", by));
}

Outcome outcome_of(const Standings& standings) {
  if (!standings.build().has_stages) {
    const AttemptRecord* last = standings.last_attempt(0);
    return last != nullptr ? last->outcome.value() : stopped_by(standings.stopper(0));
  }
  Outcome worst;
  std::optional<Outcome> first_failure;
  for (Index index = 0; index < standings.graph().nodes().size(); ++index) {
    Outcome own = contribution_of(standings, index).value_or(Outcome{});
    if (standings.build().has_timed_out && own.result == BuildResult::cancelled &&
        standings[index].kind == ended && standings.graph()[index].stage->allow_failure) {
      own = Outcome::timeout(own.why);
    }
    worst = severity(own.result) > severity(worst.result) ? own : worst;
    first_failure = !first_failure && has_failed(own.result) ? own : first_failure;
  }
  if (first_failure && *first_failure != worst) {
    return {worst.result, first_failure->exit_code, first_failure->why + "; " + worst.why};
  }
  return worst;
}

std::vector<StageView> views_of(const Standings& standings) {
  std::vector<StageView> views;
  for (const Graph::Node& node : standings.graph().nodes()) {
    const Index index = views.size();
    const Standing& standing = standings[index];
    StageView& view = views.emplace_back(
        StageView{.name = node.name,
                  .matrix = node.matrix,
                  .state = standing.is_settled() ? StageState::finished : StageState::waiting,
                  .result = standing.result,
                  .may_fail = node.stage->allow_failure,
                  .why = why_of(standings, index),
                  .question = standing.kind == asking ? question_of(standings, index) : "",
                  .attempts = standing.attempts});
    view.needs = index > 0 && node.needs == standings.graph()[index - 1].needs
                     ? views[index - 1].needs
                     : names_of(standings.graph(), *node.needs);
    add_attempts(standings.build(), view);
  }
  add_times(standings, views);
  return views;
}

StageView only_stage_of(const BuildRecord& build) {
  const std::string question =
      !build.outcome && build.lacks_approval() ? question_about_fork(build) : "";
  StageView view{.name = shown_stage_name(""),
                 .state = build.outcome ? StageState::finished : StageState::waiting,
                 .result = build.outcome ? std::optional(build.outcome->result) : std::nullopt,
                 .why = build.outcome            ? build.outcome->why
                        : !question.empty()      ? "waiting for an approval: " + question
                        : build.attempts.empty() ? "about to be queued"
                                                 : build.attempts.back().waiting_for,
                 .question = question,
                 .ready_at = build.queued_at,
                 .is_critical = true};
  for (std::size_t index = 0; index < build.attempts.size(); ++index) {
    view.attempts.push_back(index);
  }
  add_attempts(build, view);
  view.started_at = build.started_at;
  return view;
}

}  // namespace drover
