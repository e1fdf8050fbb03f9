#include "actors/master/graph/rerun.hpp"

#include <fmt/format.h>

#include <functional>
#include <utility>

#include "actors/master/graph/stage_views.hpp"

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

Stages with_descendants(const Graph& graph, const Stages& stages) {
  return select(
      graph, [&](Index index) { return stages[index] || (graph[index].ancestors & stages).any(); });
}

/// The shared workspace has gone, so the stages that filled it must do so again. So must those that
/// lie between them and a stage that runs, or that would mix old files with new.
Stages with_workspace_fillers(const Standings& earlier, Stages anew) {
  const Graph& graph = earlier.graph();
  for (Stages before; std::exchange(before, anew) != anew;) {
    Stages needed;
    Stages needed_in_workspace;
    for (Index index = 0; index < graph.nodes().size(); ++index) {
      if (anew[index]) {
        needed |= graph[index].ancestors;
        needed_in_workspace |= graph[index].shares_workspace ? graph[index].ancestors : Stages();
      }
    }
    anew |= needed_in_workspace &
            select(graph, [&](Index index) { return graph[index].shares_workspace; });
    anew |= needed & with_descendants(graph, anew);
  }
  return anew;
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
  const Stages anew = with_workspace_fillers(earlier, with_descendants(graph, asked));
  for (Index index = 0; index < graph.nodes().size(); ++index) {
    if (anew[index]) {
      continue;
    }
    if (const AttemptRecord* last = earlier.last_attempt(index)) {
      again.attempts.push_back(*last);
      again.attempts.back().reused_from = last->reused_from.value_or(build.name.number);
    } else if (earlier[index].kind == Standing::Kind::stopped) {  // Or nothing would stop it now.
      AttemptRecord& attempt = again.attempts.emplace_back(
          AttemptRecord{.stage = graph[index].name, .reused_from = build.name.number});
      attempt.finish(build.name, stopped_by(earlier.stopper(index)));
    }
    if (earlier[index].approval) {
      again.approvals.push_back(build.approvals[*earlier[index].approval]);
    }
  }
}

}  // namespace drover
