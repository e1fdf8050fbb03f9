#include "actors/master/graph/orders.hpp"

#include <algorithm>
#include <functional>

#include "actors/node/workspace_name.hpp"
#include "config/jobs/job_file.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"

namespace drover {

namespace {

Variables early_variables(const Variables& matrix, const BuildRecord& build) {
  Variables variables = build.cause_variables();
  variables.insert(matrix.begin(), matrix.end());
  variables.insert(build.parameters.begin(), build.parameters.end());
  for (const char* name : cause_variable_names) {
    variables.try_emplace(name);
  }
  return variables;
}

/// Names that differ only past the limit mean one lock, which errs on the safe side.
std::string expand_lock(const std::string& lock, Variables variables) {
  for (auto& [name, value] : variables) {
    value = value.substr(0, limits::title_bytes);
  }
  return std::string(wording::cut_text(expand_variables(lock, variables), limits::title_bytes));
}

std::string lock_of_build(const Graph& graph, const BuildRecord& build) {
  return graph.job().lock.empty() ? "" : expand_lock(graph.job().lock, early_variables({}, build));
}

bool has_used_shared_workspace(const AttemptRecord& attempt) {
  return attempt.workspace_slot != 0 && attempt.outcome && !attempt.steps.empty() &&
         !attempt.reused_from;
}

/// Whether a stage that this one needs has worked in the same workspace, and `is_such` a stage.
bool follows_in_workspace(const Standings& standings, Graph::Index index,
                          const std::function<bool(Graph::Index)>& is_such) {
  const Graph& graph = standings.graph();
  return graph[index].keeps_shared_files() &&
         std::ranges::any_of(graph.order(), [&](Graph::Index earlier) {
           const AttemptRecord* attempt = standings.last_attempt(earlier);
           return graph[index].ancestors[earlier] && attempt != nullptr &&
                  has_used_shared_workspace(*attempt) && is_such(earlier);
         });
}

/// Whether an earlier stage has put the giver's artifacts in the taker's workspace, and may have
/// changed them since.
bool has_input_already(const Standings& standings, Graph::Index taker, Graph::Index giver) {
  const Graph& graph = standings.graph();
  return !graph[taker].inputs && follows_in_workspace(standings, taker, [&](Graph::Index earlier) {
    return graph.takes_input(earlier, giver);
  });
}

/// A second checkout would undo what earlier stages have done to the files.
bool needs_checkout(const Standings& standings, Graph::Index index) {
  const auto wants_one = [&](Graph::Index stage) {
    return standings.graph()[stage].stage->checkout.value_or(true);
  };
  return standings.build().revision && wants_one(index) &&
         !follows_in_workspace(standings, index, wants_one);
}

Step checkout_of(const Source& source, const Revision& revision) {
  return {.action = GitStep{.url = source.url,
                            .ref = revision.commit,
                            .depth = source.depth,
                            .submodules = source.submodules,
                            .is_source = true,
                            .merge_into = revision.merged_into},
          .name = "checkout"};
}

bool needs_upstream_inputs(const Standings& standings, Graph::Index index) {
  const auto wants_them = [&](Graph::Index stage) { return !standings.graph()[stage].inputs; };
  return standings.build().upstream && wants_them(index) &&
         !follows_in_workspace(standings, index, wants_them);
}

/// The attempts whose artifacts a stage takes.
std::vector<const AttemptRecord*> givers_to(const Standings& standings, Graph::Index taker) {
  std::vector<const AttemptRecord*> givers;
  for (const Graph::Index giver : standings.graph().order()) {
    const AttemptRecord* attempt = standings.last_attempt(giver);
    if (attempt != nullptr && attempt->artifact_digest &&
        standings.graph().takes_input(taker, giver) &&
        !has_input_already(standings, taker, giver)) {
      givers.push_back(attempt);
    }
  }
  return givers;
}

Confinement confinement_of(const Graph& graph, const BuildRecord& build, Graph::Index index) {
  return std::max(graph[index].stage->sandbox,
                  build.is_from_fork() ? Confinement::sandbox : Confinement::none);
}

}  // namespace

Needs needs_of(const Graph& graph, const BuildRecord& build, Graph::Index index) {
  return {confinement_of(graph, build, index) != Confinement::none,
          !graph[index].stage->image.empty(), graph.job().team};
}

std::string workspace_name_of(const Graph& graph, const BuildRecord& build, bool is_distrusted) {
  std::string key = build.ref();
  const std::string& team = graph.job().team;
  for (const std::string& mark :
       {team.empty() ? "" : "team " + team, std::string(is_distrusted ? "sandbox" : "")}) {
    key += (key.empty() || mark.empty() ? "" : " ") + mark;
  }
  return workspace_name(build.name.job, key);
}

std::string labels_of(const Graph& graph, const BuildRecord& build, Graph::Index index) {
  const Graph::Node& node = graph[index];
  const std::string& labels =
      node.stage->own_keys.contains("labels") ? node.stage->labels : build.labels;
  return build.has_stages ? expand_labels(labels, early_variables(node.matrix, build)) : labels;
}

std::string lock_of(const Graph& graph, const BuildRecord& build, Graph::Index index) {
  const Graph::Node& node = graph[index];
  if (node.stage->lock.empty()) {
    return "";
  }
  const std::string lock = expand_lock(node.stage->lock, early_variables(node.matrix, build));
  return lock == lock_of_build(graph, build) ? "" : lock;
}

BuildTicket ticket_for(const Graph& graph, const BuildRecord& build) {
  Claims claims{.lock = lock_of_build(graph, build),
                .is_one_attempt = !build.has_stages && graph.job().retries_when_failed == 0};
  std::set<std::string> stage_locks;
  for (Graph::Index index = 0; !claims.lock.empty() && index < graph.nodes().size(); ++index) {
    stage_locks.insert(lock_of(graph, build, index));
  }
  stage_locks.erase("");
  claims.stage_locks = {stage_locks.begin(), stage_locks.end()};
  return {build.id, build.name, claims};
}

QueuedAttempt queue_entry_for(const Standings& standings, const AttemptRecord& attempt) {
  std::map<std::string, std::uint64_t> bytes_by_agent{{"", 0}};
  for (const AttemptRecord* giver :
       givers_to(standings, standings.graph().find(attempt.stage).front())) {
    bytes_by_agent[giver->agent] += giver->artifact_bytes;
  }
  const auto most =
      std::ranges::max_element(bytes_by_agent, {}, [](const auto& entry) { return entry.second; });
  return {attempt.id, attempt.labels, attempt.lock, attempt.shares_workspace, most->first,
          {},         attempt.needs};
}

AttemptOrder order_for(const Standings& standings, const AttemptRecord& attempt, Duration lease) {
  const Graph& graph = standings.graph();
  const BuildRecord& build = standings.build();
  const Graph::Index index = graph.find(attempt.stage).front();
  AttemptOrder order{.placement = Placement::of(build, attempt),
                     .log_policy = attempt.log.policy,
                     .cancelled_by = standings.stopper(index)};
  Assignment& assignment = order.assignment = {
      .id = attempt.id,
      .name = attempt.name_in(build.name),
      .parameters = standings.variables_of(index),
      .outputs = graph[index].stage->outputs,
      .is_handed_on = graph[index].is_handed_on,
      .workspace_name =
          workspace_name_of(graph, build, attempt.needs.sandbox && attempt.workspace_slot == 0),
      .lease = attempt.lock.empty() && graph.job().lock.empty() ? Duration() : lease,
      .commits = build.commits,
      .is_from_repository = graph.job().source && !graph.job().source->file.empty()};
  order.work = graph.work_of(index, assignment.parameters);
  order.work.sandbox = confinement_of(graph, build, index);
  if (needs_checkout(standings, index)) {
    const Source& source = graph.job().source.value();
    order.work.steps.insert(order.work.steps.begin(), checkout_of(source, *build.revision));
    order.source_credentials = source.credentials;
  }
  assignment.definition = write_definition(order.work);
  for (const std::string& name : order.work.tools) {
    std::ranges::copy_if(build.tools, std::back_inserter(assignment.tools),
                         [&](const ToolVersion& tool) { return tool.name == name; });
  }
  for (const AttemptRecord* giver : givers_to(standings, index)) {
    assignment.inputs.push_back({giver->stage, *giver->artifact_digest, giver->artifact_bytes});
    order.input_sources.push_back(giver->name_in(build.name));
  }
  if (needs_upstream_inputs(standings, index)) {
    for (const auto& [input, maker] : build.upstream->inputs) {
      assignment.inputs.push_back(input);
      order.input_sources.push_back(maker);
    }
  }
  if (attempt.workspace_slot != 0) {
    assignment.workspace = {attempt.workspace_slot, graph.job().clean,
                            std::ranges::any_of(build.attempts, has_used_shared_workspace)};
  }
  return order;
}

}  // namespace drover
