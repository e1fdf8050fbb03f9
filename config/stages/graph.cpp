#include "config/stages/graph.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "config/labels.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"

namespace drover {

namespace {

constexpr std::size_t combination_limit = 10 * limits::stages;

void check_exclusions(std::size_t group, const Stage& stage) {
  for (const Variables& excluded : stage.exclude) {
    for (const auto& [name, value] : excluded) {
      const auto axis = std::ranges::find(stage.matrix, name, &Axis::name);
      if (axis == stage.matrix.end() || std::ranges::count(axis->values, value) == 0) {
        throw GraphFault(group, "exclude",
                         fmt::format("the matrix has no {}={}", name, wording::escape(value)));
      }
    }
  }
}

/// The first variable changes slowest. Without a matrix there is one, which is empty.
std::vector<Variables> combinations_of(std::size_t group, const Stage& stage) {
  check_exclusions(group, stage);
  std::vector<Variables> all(1);
  for (const Axis& axis : stage.matrix) {
    for (const Variables& shorter : std::exchange(all, {})) {
      for (const std::string& value : axis.values) {
        all.emplace_back(shorter).emplace(axis.name, value);
      }
    }
  }
  std::erase_if(all, [&](const Variables& combination) {
    return std::ranges::any_of(stage.exclude, [&](const Variables& excluded) {
      return std::ranges::includes(combination, excluded);
    });
  });
  if (all.empty()) {
    throw GraphFault(group, "exclude", "it leaves the matrix empty");
  }
  return all;
}

std::string name_in_matrix(const Stage& stage, const Variables& combination) {
  std::vector<std::string> parts;
  for (const Axis& axis : stage.matrix) {
    parts.push_back(axis.name + "=" + combination.at(axis.name));
  }
  return parts.empty() ? stage.name : fmt::format("{}[{}]", stage.name, fmt::join(parts, ","));
}

}  // namespace

Graph::Graph(Job job) : job_(std::move(job)) {
  if (job_.stages.empty()) {
    only_stage_ = {Work(job_)};
    only_stage_.retries_when_lost = 0;  // Such a job is repeated as a new build.
    add_nodes(0, only_stage_);
  }
  for (std::size_t group = 0; group < job_.stages.size(); ++group) {
    add_nodes(group, job_.stages[group]);
  }
  std::ranges::for_each(nodes_, std::bind_front(&Graph::link, this));
  std::bitset<limits::stages> visited;
  for (Index index = 0; index < nodes_.size(); ++index) {
    Indices path;
    visit(index, path, visited);
  }
  link_inputs();
}

void Graph::add_nodes(std::size_t group, const Stage& stage) {
  if (by_name_.contains(stage.name)) {
    throw GraphFault(group, "name", "there is another stage " + wording::quote(stage.name));
  }
  std::size_t count = 1;
  for (const Axis& axis : stage.matrix) {
    count = std::min(count * axis.values.size(), combination_limit + 1);
  }
  combinations_ += count;
  if (combinations_ > combination_limit) {
    throw GraphFault(
        group, "matrix",
        fmt::format("the job's matrices have more than {} combinations, and it may have {} stages",
                    combination_limit, limits::stages));
  }
  const Condition when = Condition::parse(stage.when);
  for (const Variables& combination : combinations_of(group, stage)) {
    const std::string name = name_in_matrix(stage, combination);
    if (nodes_.size() == limits::stages) {
      throw GraphFault(group, stage.matrix.empty() ? "name" : "matrix",
                       fmt::format("a job may have {} stages at most, counting each of a matrix",
                                   limits::stages));
    }
    if (name != stage.name && !by_name_.emplace(name, Indices{nodes_.size()}).second) {
      throw GraphFault(group, "matrix", "two combinations are named " + wording::quote(name));
    }
    by_name_[stage.name].push_back(nodes_.size());
    nodes_.push_back({.name = name,
                      .group = group,
                      .stage = &stage,
                      .matrix = combination,
                      .when = when,
                      .shares_workspace = job_.workspace == WorkspaceMode::shared &&
                                          !job_.stages.empty() &&
                                          !stage.own_keys.contains("labels")});
  }
}

const Graph::Indices& Graph::find(const std::string& name) const {
  if (const auto found = by_name_.find(name); found != by_name_.end()) {
    return found->second;
  }
  std::vector<std::string_view> known;
  for (const auto& [other, indices] : by_name_) {
    if (other.ends_with(']') == name.ends_with(']') || by_name_.size() == 1) {
      known.push_back(other);
    }
  }
  throw Error(Error::Kind::not_found, fmt::format("there is no stage {}: {}", wording::quote(name),
                                                  job_.stages.empty() ? "the job has only steps"
                                                  : known.empty()     ? "the job has no matrix"
                                                                  : wording::suggest(name, known)));
}

Graph::Indices Graph::resolve(const Node& node, const char* key,
                              const std::vector<std::string>& names) const {
  std::set<Index> all;
  for (const std::string& name : names) {
    const auto found = result_of([&] { return find(expand_variables(name, node.matrix)); });
    if (!found) {
      throw GraphFault(node.group, key, found.error().what(),
                       static_cast<std::size_t>(&name - names.data()));
    }
    all.insert(found.value().begin(), found.value().end());
  }
  return {all.begin(), all.end()};
}

void Graph::link(Node& node) {
  const Stage& stage = *node.stage;
  const Node& first = nodes_[by_name_.at(stage.name).front()];
  const auto varies = [](const std::string& name) { return name.find("${") != std::string::npos; };
  if (first.needs && (!stage.needs || std::ranges::none_of(*stage.needs, varies))) {
    node.needs = first.needs;
  } else {
    node.needs = std::make_shared<const Indices>(stage.needs ? resolve(node, "needs", *stage.needs)
                                                 : node.group > 0
                                                     ? by_name_.at(job_.stages[node.group - 1].name)
                                                     : Indices());
  }
  if (stage.inputs) {
    node.inputs = resolve(node, "inputs", *stage.inputs);
  }
}

void Graph::visit(Index index, Indices& path, std::bitset<limits::stages>& visited) {
  if (visited[index]) {
    return;
  }
  if (const auto again = std::ranges::find(path, index); again != path.end()) {
    std::string cycle;
    std::for_each(again, path.end(), [&](Index link) {
      cycle += wording::quote(nodes_[link].name) + (cycle.empty() ? " needs " : ", which needs ");
    });
    throw GraphFault(nodes_[index].group, "needs",
                     fmt::format("the stages wait for each other: {}{}; a stage without \"needs\" "
                                 "needs the one before it",
                                 cycle, wording::quote(nodes_[index].name)));
  }
  path.push_back(index);
  Node& node = nodes_[index];
  for (const Index need : *node.needs) {
    visit(need, path, visited);
    node.ancestors |= nodes_[need].ancestors;
    node.ancestors.set(need);
  }
  path.pop_back();
  visited.set(index);
  order_.push_back(index);
}

void Graph::link_inputs() {
  for (const Node& node : nodes_) {
    for (const Index input : node.inputs.value_or(Indices())) {
      const std::string name = wording::quote(nodes_[input].name);
      if (!node.ancestors[input]) {
        throw GraphFault(node.group, "inputs",
                         "it doesn't need " + name + "; add that to \"needs\"");
      }
      if (nodes_[input].stage->artifacts.empty()) {
        throw GraphFault(node.group, "inputs", name + " has no \"artifacts\"");
      }
    }
  }
  for (Index giver = 0; giver < nodes_.size(); ++giver) {
    for (Index taker = 0; taker < nodes_.size() && !nodes_[giver].stage->artifacts.empty() &&
                          !nodes_[giver].is_handed_on;
         ++taker) {
      nodes_[giver].is_handed_on = takes_input(taker, giver);
    }
  }
}

bool Graph::takes_input(Index taker, Index giver) const {
  const Node& node = nodes_[taker];
  if (node.inputs) {
    return std::ranges::binary_search(*node.inputs, giver);
  }
  return node.ancestors[giver] && !(node.keeps_shared_files() && nodes_[giver].shares_workspace);
}

Job Graph::work_of(Index index, const Variables& variables) const {
  const Node& node = nodes_[index];
  const Stage& stage = *node.stage;
  Job work{Work(stage), job_.name};
  work.team = job_.team;
  work.labels.clear();
  work.checkout.reset();
  for (auto* globs : {&work.artifacts, &work.tests}) {
    for (std::string& glob : *globs) {
      glob = expand_variables(glob, node.matrix);
    }
  }
  if (stage.own_keys.contains("env")) {
    Variables outer = job_.environment;
    std::erase_if(outer, [&](const auto& entry) { return variables.contains(entry.first); });
    for (auto& [name, value] : work.environment) {
      value = expand_variables(value, outer);
    }
    work.environment.insert(job_.environment.begin(), job_.environment.end());
  }
  work.clean = stage.clean && !node.keeps_shared_files();
  return work;
}

std::string expand_labels(const std::string& labels, const Variables& variables) {
  for (const auto& [name, value] : variables) {
    const bool is_syntax = value.find_first_of(" \t\r\n&|!()<>\"'\\") != std::string::npos;
    if (is_syntax && labels.find("${" + name + "}") != std::string::npos) {
      throw Error(Error::Kind::invalid, fmt::format("{} is {}, which can't be part of a label",
                                                    name, wording::quote(value)));
    }
  }
  std::string expanded = expand_variables(labels, variables);
  LabelExpression::parse(expanded);
  return expanded;
}

}  // namespace drover
