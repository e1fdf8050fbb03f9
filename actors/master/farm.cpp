#include "actors/master/farm.hpp"

#include <fmt/core.h>

#include "actors/master/farm_calls.hpp"
#include "actors/master/supplies.hpp"
#include "actors/prefetch/library.hpp"
#include "config/labels.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

constexpr std::size_t idempotency_key_limit = 256;

/// Adds what is not stored: how far unfinished builds have got, and what they wait for.
void add_progress(const MasterContext& context, std::vector<BuildRecord>& builds) {
  Explain unfinished;
  for (BuildRecord& build : builds) {
    if (build.state == BuildState::running) {
      const auto actor = find<AttemptActor>(context, "attempt", build.name.text());
      if (auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
        build.attempt.steps = std::move(progress->steps);
        build.attempt.log = std::move(progress->log);
      } else {  // It has probably just finished.
        build = context.database.read(store::FindBuild{build.id}).value_or(build);
      }
    }
    if (build.state != BuildState::finished) {
      unfinished.attempts.push_back(build.attempt.id);
    }
  }
  if (unfinished.attempts.empty()) {
    return;
  }
  const auto explained = call<Explanations>(scheduler(context), unfinished);
  const std::string store_trouble = context.database.trouble();
  auto reason = explained.reasons.begin();
  for (BuildRecord& build : builds) {
    if (build.state != BuildState::finished) {
      build.waiting_for = !build.attempt.log.trouble.empty() ? build.attempt.log.trouble
                          : !reason->empty()                 ? *reason
                                                             : store_trouble;
      ++reason;
    }
  }
}

void check_jars(BlobStore& jars, const Job& job) {
  for (const ClassPath& class_path : job.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      if (!jars.has(file.digest, file.size)) {
        throw Error(
            Error::Kind::conflict,
            fmt::format("the master lacks the jar /{}; upload it before the job", file.path));
      }
    }
  }
}

void require_online(const std::vector<AgentView>& agents, const std::string& name) {
  const auto agent = std::ranges::find(agents, name, &AgentView::name);
  if (agent == agents.end()) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("there is no agent {}; `drover agents` lists them", wording::quote(name)));
  }
  if (agent->state == AgentState::offline) {
    throw Error(Error::Kind::conflict,
                fmt::format("agent \"{}\" is offline; try again once it has connected", name));
  }
}

template <class Order>
void tell_prefetch(const MasterContext& context, const std::string& agent, Order order) {
  const auto prefetch = find<PrefetchActor>(context, "prefetch", agent);
  if (!prefetch) {
    throw restarting();
  }
  caf::anon_send(prefetch, std::move(order));
}

}  // namespace

void Farm::check_health() const {
  status();
  call<Result<Done>>(find<StoreActor>(context_, "store"), CheckStore{}).value();
}

FarmStatus Farm::status() const {
  auto status = call<FarmStatus>(scheduler(context_), GetFarmStatus{});
  status.store_trouble = context_.database.trouble();
  return status;
}

std::vector<AgentView> Farm::agents() const {
  return call<AgentList>(scheduler(context_), GetAgents{}).agents;
}

std::vector<std::string> Farm::drained_agents() const {
  std::vector<std::string> names;
  for (const AgentRecord& agent : context_.database.read(store::ListAgents{})) {
    if (agent.draining) {
      names.push_back(agent.name);
    }
  }
  return names;
}

std::vector<JobRecord> Farm::jobs() const { return context_.database.read(store::ListJobs{}); }

JobRecord Farm::job(const std::string& name) const {
  return context_.database.read(store::GetJob{name});
}

BuildRecord Farm::build(const std::string& job, std::optional<std::uint64_t> number) const {
  std::vector found{context_.database.read(store::GetBuild{job, number})};
  add_progress(context_, found);
  return std::move(found.front());
}

std::vector<BuildRecord> Farm::builds(const BuildQuery& query) const {
  auto found = context_.database.read(store::ListBuilds{query});
  add_progress(context_, found);
  return found;
}

std::vector<ActorStatus> Farm::actors(const std::optional<std::string>& node) const {
  return call<Inspection>(find<InspectorActor>(context_, "inspector"), Inspect{true, node}).actors;
}

ActorStatus Farm::cache(const std::string& agent) const {
  require_online(agents(), agent);
  for (ActorStatus& actor : actors(agent)) {
    if (actor.kind == "class-cache" && actor.answered) {
      return std::move(actor);
    }
  }
  throw Error(Error::Kind::unavailable,
              fmt::format("the cache of agent \"{}\" doesn't answer; try again", agent));
}

void Farm::put_job(const Job& job) const {
  check_jars(blobs(), job);
  change(context_, PutJob{job});
}

void Farm::enable_job(const std::string& name, bool enabled) const {
  change(context_, EnableJob{name, enabled});
}

void Farm::remove_job(const std::string& name) const { change(context_, RemoveJob{name}); }

BuildRecord Farm::submit(const Submission& submission) const {
  if (submission.idempotency_key.size() > idempotency_key_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("an idempotency key may have {} bytes at most", idempotency_key_limit));
  }
  if (submission.definition) {
    if (submission.definition->name != submission.job) {
      throw Error(Error::Kind::invalid,
                  fmt::format("the definition is of job \"{}\", not of \"{}\"",
                              submission.definition->name, submission.job));
    }
    check_jars(blobs(), *submission.definition);
  }
  LabelExpression::parse(submission.labels.value_or(""));
  return call<Result<BuildRecord>>(scheduler(context_), submission, change_patience).value();
}

void Farm::cancel(const BuildName& build, const std::string& by) const {
  change(context_, CancelBuild{build, by});
}

void Farm::pause_queue(bool paused) const { change(context_, PauseQueue{paused}); }

void Farm::drain_agent(const std::string& name, bool draining) const {
  change(context_, DrainAgent{name, draining});
}

void Farm::remove_agent(const std::string& name) const {
  change_members(context_, RemoveAgent{name});
}

void Farm::warm_cache(const std::string& agent, const std::string& name) const {
  require_online(agents(), agent);
  const Job warming = job(name).job;
  check_jars(blobs(), warming);
  WarmCache order{supplies().blobs_for(warming)};
  if (order.blobs.empty()) {
    throw Error(
        Error::Kind::conflict,
        fmt::format("job \"{}\" has no java step, no tool and no recorded dependencies, and "
                    "so nothing to send",
                    name));
  }
  tell_prefetch(context_, agent, std::move(order));
}

void Farm::evict_cache(const std::string& agent, const std::string& by) const {
  require_online(agents(), agent);
  tell_prefetch(context_, agent, EvictBlobs{by});
}

BlobStore& Farm::blobs() const { return context_.library->blobs; }

Supplies Farm::supplies() const { return Supplies(context_); }

}  // namespace drover
