// The part of the model that shows agents.
#include <fmt/core.h>

#include <algorithm>

#include "config/wording.hpp"
#include "tools/jenkins/model.hpp"

namespace drover::jenkins {

Object Model::computers() const {
  List list;
  std::uint64_t busy = 0;
  std::uint64_t total = 0;
  for (auto& [agent, object] : all_computers()) {
    list.emplace_back(std::move(object));
    busy += agent.busy;
    total += agent.state == AgentState::online ? agent.executors : agent.busy;
  }
  return {"hudson.model.ComputerSet",
          {{"displayName", "Nodes"},
           {"busyExecutors", busy},
           {"totalExecutors", total},
           {"computer", std::move(list)}}};
}

Object Model::computer(const std::string& name) const {
  for (auto& [agent, object] : all_computers()) {
    if (agent.name == name) {
      return std::move(object);
    }
  }
  throw Error(
      Error::Kind::not_found,
      fmt::format("there is no agent {}; `drover agents` lists them", wording::quote(name)));
}

Value Model::executor(const std::string& agent, std::size_t number) const {
  const Object object = computer(agent);
  const auto property = std::ranges::find(object.brief, "executors", &Property::name);
  const List executors = std::get<List>(std::get<Value::Lazy>(property->value.content)().content);
  if (number >= executors.size()) {
    throw Error(Error::Kind::not_found,
                fmt::format("agent {} has no executor {}; they count from 0", wording::quote(agent),
                            number));
  }
  return executors[number];
}

std::vector<std::pair<AgentView, Object>> Model::all_computers() const {
  // A build is there once for each attempt that runs, as each has an executor.
  std::map<std::string, List> running;
  http::BuildCursor cursor(farm_, {.state = BuildState::running, .limit = unfinished_limit});
  while (const auto record = cursor.next()) {
    const Value shown = build(outline_of(*record));
    for (const AttemptRecord& attempt : record->attempts) {
      if (attempt.state == BuildState::running) {
        List& oldest_first = running[attempt.agent];
        oldest_first.insert(oldest_first.begin(), shown);
      }
    }
  }
  std::vector<std::pair<AgentView, Object>> all;
  for (const AgentView& agent : farm_.agents()) {
    all.emplace_back(agent, computer(agent, running[agent.name]));
  }
  return all;
}

Object Model::computer(const AgentView& agent, const List& running) const {
  List labels{Object{"", {{"name", agent.name}}}};
  for (const std::string& label : agent.labels) {
    if (label != agent.name) {
      labels.emplace_back(Object{"", {{"name", label}}});
    }
  }
  const auto executors = [running, count = std::size_t{agent.executors}] {
    List list;
    for (std::size_t number = 0; number < std::max(count, running.size()); ++number) {
      const bool is_idle = number >= running.size();
      list.emplace_back(Object{"",
                               {{"number", number},
                                {"idle", is_idle},
                                {"likelyStuck", false},
                                {"progress", -1},
                                {"currentExecutable", is_idle ? Value() : running[number]}}});
    }
    return list;
  };
  const bool is_connected = agent.state != AgentState::offline;
  return {"hudson.slaves.SlaveComputer",
          {{"displayName", agent.name},
           {"description", ""},
           {"offline", agent.is_drained || !is_connected},
           {"temporarilyOffline", agent.is_drained},
           {"offlineCauseReason", agent.is_drained ? "drained"
                                  : is_connected   ? ""
                                                   : "not connected"},
           {"idle", running.empty()},
           {"jnlpAgent", true},  // It dials the master.
           {"numExecutors", agent.executors},
           {"assignedLabels", std::move(labels)},
           {"executors", executors},
           {"oneOffExecutors", List()}}};
}

}  // namespace drover::jenkins
