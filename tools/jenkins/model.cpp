#include "tools/jenkins/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/http/routes/artifact_routes.hpp"

namespace drover::jenkins {
namespace {

Object cause_of(const Cause& cause) {
  Object object{"hudson.model.Cause", {{"shortDescription", "Started by " + cause.text()}}};
  if (cause.kind == Cause::Kind::upstream) {
    object.brief.insert(object.brief.end(),
                        {{"upstreamProject", cause.build.job},
                         {"upstreamBuild", cause.build.number},
                         {"upstreamUrl", "job/" + http::percent_encode(cause.build.job) + "/"}});
  } else if (!cause.user.empty()) {
    object.brief.insert(object.brief.end(), {{"userId", cause.user}, {"userName", cause.user}});
  }
  return object;
}

constexpr std::size_t listed_builds = 100;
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
  const std::string_view result = last != nullptr ? result_name(*last) : "";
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
  for (const auto& [name, value] : job.default_parameters()) {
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

/// It lists no changes, but clients look for a commit only if its kind is git.
Object change_set(const BuildRecord& build) {
  const bool has_commit = std::ranges::any_of(
      build.attempts.back().steps, [](const StepRecord& step) { return !step.commit.empty(); });
  return {"", {{"items", List()}, {"kind", has_commit ? Value("git") : Value()}}};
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
    const AllJobs all = all_jobs();
    for (const JobRecord& record : all()) {
      list.emplace_back([this, &record, all] { return job(record, all); });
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

Model::AllJobs Model::all_jobs() const {
  using Jobs = std::vector<JobRecord>;
  return [this, jobs = std::make_shared<std::optional<Jobs>>()]() -> const Jobs& {
    return jobs->has_value() ? jobs->value() : jobs->emplace(farm_.jobs());
  };
}

Object Model::job(const JobRecord& record) const { return job(record, all_jobs()); }

Object Model::job(const JobRecord& record, const AllJobs& all) const {
  const std::string& name = record.job.name;
  const auto history = std::make_shared<History>(farm_, name);
  const auto queued = [this, name] {
    return farm_.builds({.job = name, .state = BuildState::queued, .limit = 1});
  };
  const auto queue_item = [this, queued] {
    const auto found = queued();
    return found.empty() ? Value() : item(found.front());
  };
  const auto is_upstream = [after = record.job.triggers.after](const Job& other) {
    return std::ranges::count(after, other.name) > 0;
  };
  const auto is_downstream = [name](const Job& other) {
    return std::ranges::count(other.triggers.after, name) > 0;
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
                 {"upstreamProjects", related_jobs(all, is_upstream)},
                 {"downstreamProjects", related_jobs(all, is_downstream)},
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

/// Only a tree shows their details. They lead back to each other, so each `depth` would multiply
/// the answer.
Value Model::related_jobs(const AllJobs& all, std::function<bool(const Job&)> is_related) const {
  return [this, all, is_related = std::move(is_related)] {
    List list;
    for (const JobRecord& record : all()) {
      if (is_related(record.job)) {
        Object object = job(record, all);
        std::ranges::move(std::exchange(object.details, {}), back_inserter(object.on_request));
        list.emplace_back(std::move(object));
      }
    }
    return list;
  };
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
  return {"hudson.model.FreeStyleBuild",
          {{"number", name.number}, {"url", build_url(name)}},
          {{"id", std::to_string(name.number)},
           {"displayName", fmt::format("#{}", name.number)},
           {"fullDisplayName", fmt::format("{} #{}", name.job, name.number)},
           {"description", text_or_null(record.outcome ? record.outcome->why : "")},
           {"queueId", to_number(record.id)},
           {"building", is_building},
           {"inProgress", is_building},
           {"result", text_or_null(result_name(record))},
           {"timestamp", milliseconds(record.started_at.value_or(record.queued_at))},
           {"duration", duration_of(record)},
           {"estimatedDuration", [this, name] { return estimate(name.job); }},
           {"builtOn", record.agent()},
           {"keepLog", false},
           {"culprits", List()},
           {"changeSet", [this, record] { return change_set(whole(record)); }},
           {"actions", [this, record] { return actions(whole(record)); }},
           {"artifacts", [this, record] { return artifacts(record); }}}};
}

/// The record may be an outline, and retention may have removed the build since.
BuildRecord Model::whole(const BuildRecord& record) const {
  const auto found = result_of([&] { return farm_.build(record.name.job, record.name.number); });
  const bool is_gone = !found && found.error().kind() == Error::Kind::not_found;
  return is_gone ? record : found.value();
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
  const Object cause = cause_of(record.cause);
  list.emplace_back(Object{"hudson.model.CauseAction", {{"causes", List{cause}}}});
  for (const StepRecord& step : record.attempts.back().steps) {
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
  const auto archive =
      std::make_shared<Archive>(http::archive_of(farm_, record, record.attempts.back()));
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
    if (is_completed(build) && result_name(build) != "ABORTED") {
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

Object account(const TokenRecord& caller) {
  return {"hudson.model.User", {{"id", caller.name}, {"fullName", caller.name}}};
}

}  // namespace drover::jenkins
