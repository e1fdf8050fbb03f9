#include "tools/jenkins/model.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "config/wording.hpp"
#include "tools/http/artifact_routes.hpp"

namespace drover::jenkins {
namespace {

constexpr std::size_t listed_builds = 100;
constexpr std::size_t unfinished_limit = 10'000;
constexpr std::size_t builds_to_estimate_from = 3;

std::int64_t milliseconds(Timestamp moment) { return moment.time_since_epoch().count(); }

std::int64_t duration_of(const BuildRecord& build) {
  return build.started_at && build.finished_at ? (*build.finished_at - *build.started_at).count()
                                               : 0;
}

Value text_or_null(std::string_view text) {
  return text.empty() ? Value() : Value(std::string(text));
}

std::string colour_of(const JobRecord& record, History& history) {
  const BuildRecord* last = history.latest(is_completed);
  const std::string_view result = last != nullptr ? result_of(*last) : "";
  const std::string colour = !record.enabled       ? "disabled"
                             : result == "SUCCESS" ? "blue"
                             : result == "FAILURE" ? "red"
                             : result == "ABORTED" ? "aborted"
                                                   : "notbuilt";
  return history.has_running() ? colour + "_anime" : colour;
}

Object parameter_value(const std::string& name, const std::string& value) {
  return {"hudson.model.StringParameterValue", {{"name", name}, {"value", value}}};
}

/// Jenkins shows a job's parameters twice: as a property, and as an action.
List parameter_definitions(const Job& job) {
  List definitions;
  for (const auto& [name, value] : job.parameters) {
    definitions.emplace_back(Object{"hudson.model.StringParameterDefinition",
                                    {{"name", name},
                                     {"type", "StringParameterDefinition"},
                                     {"description", ""},
                                     {"defaultParameterValue", parameter_value(name, value)}}});
  }
  return definitions.empty() ? List()
                             : List{Object{"hudson.model.ParametersDefinitionProperty",
                                           {{"parameterDefinitions", definitions}}}};
}

Object git_action(const StepRecord& step) {
  const Object branch{"", {{"SHA1", step.commit}, {"name", step.branch}}};
  const Object revision{"", {{"SHA1", step.commit}, {"branch", List{branch}}}};
  return {"hudson.plugins.git.util.BuildData", {{"lastBuiltRevision", revision}}};
}

}  // namespace

std::string Model::job_url(const std::string& job) const {
  return fmt::format("{}/job/{}/", url_, http::percent_encode(job));
}

std::string Model::build_url(const BuildName& build) const {
  return fmt::format("{}{}/", job_url(build.job), build.number);
}

std::string Model::item_url(BuildId id) const {
  return fmt::format("{}/queue/item/{}/", url_, to_number(id));
}

Object Model::home() const {
  const auto jobs = [this] {
    List list;
    for (const JobRecord& record : farm_.jobs()) {
      list.emplace_back([this, record] { return job(record); });
    }
    return list;
  };
  const Object view{"hudson.model.AllView", {{"name", "all"}, {"url", home_url()}}};
  return {"hudson.model.Hudson",
          {{"url", home_url()}},
          {{"mode", "NORMAL"},
           {"nodeName", ""},
           {"description", {}},
           {"numExecutors", 0},
           {"quietingDown", [this] { return farm_.status().queue_paused; }},
           {"useCrumbs", false},
           {"useSecurity", true},
           {"primaryView", view},
           {"views", List{view}},
           {"jobs", jobs}}};
}

// Jobs

Object Model::job(const JobRecord& record) const {
  const std::string& name = record.job.name;
  const auto history = std::make_shared<History>(farm_, name);
  const auto queued = [this, name] {
    return farm_.builds({.job = name, .state = BuildState::queued, .limit = 1});
  };
  const auto queue_item = [this, queued] {
    const auto found = queued();
    return found.empty() ? Value() : item(found.front());
  };
  Object object{"hudson.model.FreeStyleProject",
                {{"name", name},
                 {"url", job_url(name)},
                 {"color", [record, history] { return colour_of(record, *history); }}},
                {{"displayName", name},
                 {"fullName", name},
                 {"fullDisplayName", name},
                 {"description", ""},
                 {"buildable", record.enabled},
                 {"disabled", !record.enabled},
                 {"concurrentBuild", record.job.max_concurrent != 1U},
                 {"labelExpression", text_or_null(record.job.labels)},
                 {"nextBuildNumber", record.next_number},
                 {"inQueue", [queued] { return !queued().empty(); }},
                 {"queueItem", queue_item},
                 {"property", parameter_definitions(record.job)},
                 {"actions", parameter_definitions(record.job)},
                 {"healthReport", List()},
                 {"builds", builds_in(history, listed_builds)},
                 {"firstBuild", [this, history] { return build_or_null(history->oldest()); }}},
                {{"allBuilds", builds_in(history, History::reach)}}};
  for (const History::Permalink& link : History::permalinks()) {
    const auto target = [this, history, link] {
      return build_or_null(history->latest(link.holds));
    };
    object.details.push_back({link.name, target});
  }
  return object;
}

Value Model::build_or_null(const BuildRecord* record) const {
  return record != nullptr ? build(*record) : Value();
}

Value Model::builds_in(const SharedHistory& history, std::size_t limit) const {
  return Value::Sequence{[this, history, limit](std::size_t index) {
    return build_or_null(index < limit ? history->at(index) : nullptr);
  }};
}

// Builds

Object Model::build(const BuildRecord& record) const {
  const BuildName& name = record.name;
  const bool is_building = record.state != BuildState::finished;
  const auto whole_actions = [this, record] {
    // The record may be an outline, and retention may have removed the build since.
    const auto whole = attempt([&] { return farm_.build(record.name.job, record.name.number); });
    const bool is_gone = !whole && whole.error().kind() == Error::Kind::not_found;
    return actions(is_gone ? record : whole.value());
  };
  return {"hudson.model.FreeStyleBuild",
          {{"number", name.number}, {"url", build_url(name)}},
          {{"id", std::to_string(name.number)},
           {"displayName", fmt::format("#{}", name.number)},
           {"fullDisplayName", fmt::format("{} #{}", name.job, name.number)},
           {"description", text_or_null(record.outcome ? record.outcome->why : "")},
           {"queueId", to_number(record.id)},
           {"building", is_building},
           {"inProgress", is_building},
           {"result", text_or_null(result_of(record))},
           {"timestamp", milliseconds(record.started_at.value_or(record.queued_at))},
           {"duration", duration_of(record)},
           {"estimatedDuration", [this, name] { return estimate(name.job); }},
           {"builtOn", record.agent},
           {"keepLog", false},
           {"culprits", List()},
           {"changeSet", Object{"", {{"items", List()}, {"kind", {}}}}},
           {"actions", whole_actions},
           {"artifacts", [this, record] { return artifacts(record); }}}};
}

List Model::actions(const BuildRecord& record) const {
  List list;
  List parameters;
  for (const auto& [name, value] : record.parameters) {
    parameters.emplace_back(parameter_value(name, value));
  }
  if (!parameters.empty()) {
    list.emplace_back(Object{"hudson.model.ParametersAction", {{"parameters", parameters}}});
  }
  const Object cause{"hudson.model.Cause", {{"shortDescription", "Started by " + record.cause}}};
  list.emplace_back(Object{"hudson.model.CauseAction", {{"causes", List{cause}}}});
  for (const StepRecord& step : record.steps) {
    if (!step.commit.empty()) {
      list.emplace_back(git_action(step));
    }
  }
  return list;
}

Value Model::artifacts(const BuildRecord& record) const {
  if (record.state != BuildState::finished) {
    return List();
  }
  const auto archive = std::make_shared<Archive>(http::archive_of(farm_, record));
  return Value::Sequence{[archive](std::size_t index) -> Value {
    if (index >= archive->count()) {
      return {};
    }
    const std::string path = archive->at(index).path;
    const std::string name = path.substr(path.rfind('/') + 1);
    return Object{"", {{"relativePath", path}, {"fileName", name}, {"displayPath", name}}};
  }};
}

/// The mean of the latest builds that ran to their end, or -1.
std::int64_t Model::estimate(const std::string& job) const {
  std::int64_t total = 0;
  std::int64_t count = 0;
  for (const BuildRecord& build : farm_.builds(
           {.job = job, .state = BuildState::finished, .limit = builds_to_estimate_from})) {
    if (is_completed(build) && result_of(build) != "ABORTED") {
      total += duration_of(build);
      ++count;
    }
  }
  return count > 0 ? total / count : -1;
}

// The queue

Object Model::queue() const {
  const auto cursor = std::make_shared<http::BuildCursor>(
      farm_, BuildQuery{.state = BuildState::queued, .limit = unfinished_limit});
  // Many items have the same job, and reading one may take long.
  const auto task =
      [this, tasks = std::make_shared<std::map<std::string, Value>>()](const std::string& name) {
        if (!tasks->contains(name)) {
          tasks->emplace(name, job(farm_.job(name)));
        }
        return tasks->at(name);
      };
  const Value::Sequence items{[this, cursor, task,
                               read = std::size_t{0}](std::size_t index) mutable {
    while (read++ < index && cursor->next()) {
    }
    const auto record = cursor->next();
    return record ? item(*record, [task, name = record->name.job] { return task(name); }) : Value();
  }};
  return {"hudson.model.Queue", {}, {{"items", items}, {"discoverableItems", List()}}};
}

Object Model::item(const BuildRecord& record) const {
  return item(record, [this, name = record.name.job] { return job(farm_.job(name)); });
}

Object Model::item(const BuildRecord& record, const Value& task) const {
  const bool waits = record.state == BuildState::queued;
  std::string parameters;
  for (const auto& [name, value] : record.parameters) {
    parameters += fmt::format("\n{}={}", name, value);
  }
  Object object{waits ? "hudson.model.Queue$BuildableItem" : "hudson.model.Queue$LeftItem",
                {{"id", to_number(record.id)},
                 {"url", fmt::format("queue/item/{}/", to_number(record.id))},
                 {"inQueueSince", milliseconds(record.queued_at)},
                 {"why", waits ? Value(record.waiting_for) : Value()},
                 {"buildable", waits},
                 {"blocked", false},
                 {"stuck", false},
                 {"cancelled", !waits && !record.started_at},
                 {"params", parameters},
                 {"actions", actions(record)},
                 {"task", task}}};
  if (record.started_at) {  // Clients wait for the key to appear.
    object.brief.push_back({"executable", build(record)});
  }
  return object;
}

// Computers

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

std::vector<std::pair<AgentView, Object>> Model::all_computers() const {
  const auto drained = farm_.drained_agents();
  std::map<std::string, std::vector<BuildRecord>> running;
  for (BuildRecord& record :
       http::outlines(farm_, {.state = BuildState::running, .limit = unfinished_limit})) {
    auto& oldest_first = running[record.agent];
    oldest_first.insert(oldest_first.begin(), std::move(record));
  }
  std::vector<std::pair<AgentView, Object>> all;
  for (const AgentView& agent : farm_.agents()) {
    const bool is_drained = std::ranges::find(drained, agent.name) != drained.end();
    all.emplace_back(agent, computer(agent, is_drained, running[agent.name]));
  }
  return all;
}

Object Model::computer(const AgentView& agent, bool is_drained,
                       const std::vector<BuildRecord>& running) const {
  List labels{Object{"", {{"name", agent.name}}}};
  for (const std::string& label : agent.labels) {
    if (label != agent.name) {
      labels.emplace_back(Object{"", {{"name", label}}});
    }
  }
  const auto executors = [this, running, count = std::size_t{agent.executors}] {
    List list;
    for (std::size_t number = 0; number < std::max(count, running.size()); ++number) {
      const bool is_idle = number >= running.size();
      list.emplace_back(
          Object{"",
                 {{"number", number},
                  {"idle", is_idle},
                  {"currentExecutable", is_idle ? Value() : build(running[number])}}});
    }
    return list;
  };
  const bool is_connected = agent.state != AgentState::offline;
  return {"hudson.slaves.SlaveComputer",
          {{"displayName", agent.name},
           {"description", ""},
           {"offline", is_drained || !is_connected},
           {"temporarilyOffline", is_drained},
           {"offlineCauseReason", is_drained     ? "drained"
                                  : is_connected ? ""
                                                 : "not connected"},
           {"idle", running.empty()},
           {"numExecutors", agent.executors},
           {"assignedLabels", std::move(labels)},
           {"executors", executors},
           {"oneOffExecutors", List()}}};
}

Object account(const TokenRecord& caller) {
  return {"hudson.model.User", {{"id", caller.name}, {"fullName", caller.name}}};
}

}  // namespace drover::jenkins
