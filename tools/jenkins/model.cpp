#include "tools/jenkins/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "tools/jenkins/parameters.hpp"

namespace drover::jenkins {
namespace {

constexpr std::size_t listed_builds = 100;

std::string colour_of(const JobRecord& record, History& history) {
  const BuildRecord* last = history.latest(is_completed);
  const std::string_view result = last != nullptr ? result_name(*last) : "";
  const std::string colour = !record.enabled        ? "disabled"
                             : result == "SUCCESS"  ? "blue"
                             : result == "UNSTABLE" ? "yellow"
                             : result == "FAILURE"  ? "red"
                             : result == "ABORTED"  ? "aborted"
                                                    : "notbuilt";
  return history.has_running() ? colour + "_anime" : colour;
}

}  // namespace

std::string Model::job_url(const std::string& job) const {
  return fmt::format("{}/job/{}/", url_, percent_encode(job));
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
    return std::ranges::count(after, other.name, &After::job) > 0;
  };
  const auto is_downstream = [name](const Job& other) {
    return std::ranges::count(other.triggers.after, name, &After::job) > 0;
  };
  Object object{record.job.stages.empty() ? "hudson.model.FreeStyleProject"
                                          : "org.jenkinsci.plugins.workflow.job.WorkflowJob",
                {{"name", name},
                 {"url", job_url(name)},
                 {"color", [record, history] { return colour_of(record, *history); }}},
                {{"displayName", name},
                 {"fullName", name},
                 {"fullDisplayName", name},
                 {"description", record.job.description},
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
                 {"cancelled", !waits && !has_begun(record)},
                 {"params", parameters},
                 {"actions", actions(record)},
                 {"task", task}}};
  if (has_begun(record)) {  // Clients wait for the key to appear.
    object.brief.push_back({"executable", build(record)});
  }
  return object;
}

Object account(const TokenRecord& caller) {
  return {"hudson.model.User", {{"id", caller.name}, {"fullName", caller.name}}};
}

}  // namespace drover::jenkins
