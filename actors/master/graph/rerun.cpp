#include "actors/master/graph/rerun.hpp"

#include <fmt/format.h>
#include <functional>
#include <utility>

namespace drover {

namespace {

using Index = Graph::Index;
using Stages = std::bitset<limits::stages>;

Stages select(const Graph& graph, const std::function<bool(Index)>& is_wanted) {
  Stages selected;
  for (Index index = 0; index < graph.nodes().size(); ++index) {
    selected[index] = is_wanted(index);
  }
  return selected;
}

Stages named_stages(const Standings& earlier, const std::string& name) {
  Stages named;
  for (const Index index : earlier.graph().find(name)) {
    if (earlier[index].kind == Standing::Kind::skipped_by_need) {
      throw Error(Error::Kind::conflict,
                  fmt::format("stage {} would be skipped again, as {} did not pass; retry that one",
                              name, earlier.graph()[earlier[index].other].name));
    }
    named.set(index);
  }
  return named;
}

/// If all have passed, those that did so with a blemish.
Stages unsuccessful_stages(const Standings& earlier) {
  const Stages failed =
      select(earlier.graph(), [&](Index index) { return !earlier[index].has_passed; });
  const Stages unstable = select(earlier.graph(), [&](Index index) {
    return earlier[index].result.value_or(BuildResult::success) != BuildResult::success;
  });
  if (failed.none() && unstable.none()) {
    throw Error(Error::Kind::conflict,
                fmt::format("every stage of {} has passed; name one with --stage, or use --all",
                            earlier.build().name.text()));
  }
  return failed.any() ? failed : unstable;
}

}  // namespace

void take_over(const Standings& earlier, const Rerun& request, BuildRecord& again) {
  const Graph& graph = earlier.graph();
  const BuildRecord& build = earlier.build();
  if (request.is_whole || !build.has_stages) {
    return;
  }
  const Stages asked =
      request.stage ? named_stages(earlier, *request.stage) : unsuccessful_stages(earlier);
  const Stages anew = select(
      graph, [&](Index index) { return asked[index] || (graph[index].ancestors & asked).any(); });
  // The shared workspace has gone, so the stages that filled it must do so again.
  Stages fillers;
  for (Index index = 0; index < graph.nodes().size(); ++index) {
    const bool may_run = anew[index] || earlier[index].kind == Standing::Kind::stopped;
    fillers |= may_run && graph[index].shares_workspace ? graph[index].ancestors : Stages();
  }
  for (Index index = 0; index < graph.nodes().size(); ++index) {
    if (anew[index] || (fillers[index] && graph[index].shares_workspace)) {
      continue;
    }
    if (const AttemptRecord* last = earlier.last_attempt(index)) {
      again.attempts.push_back(*last);
      again.attempts.back().reused_from = last->reused_from.value_or(build.name.number);
    }
    if (earlier[index].approval && earlier[index].kind != Standing::Kind::stopped) {
      again.approvals.push_back(build.approvals[*earlier[index].approval]);
    }
  }
}

}  // namespace drover
