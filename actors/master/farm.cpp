#include "actors/master/farm.hpp"

#include <fmt/core.h>

#include "actors/master/farm_calls.hpp"
#include "actors/master/supplies.hpp"
#include "actors/master/watches.hpp"
#include "actors/prefetch/library.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/outbox_actors.hpp"

namespace drover {
namespace {

using namespace farm_calls;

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

std::vector<JobRecord> Farm::jobs() const { return context_.database.read(store::ListJobs{}); }

JobRecord Farm::job(const std::string& name) const {
  return context_.database.read(store::GetJob{name});
}

std::vector<ActorStatus> Farm::actors(const std::optional<std::string>& node) const {
  constexpr Duration survey_patience =
      std::chrono::seconds(45);  // For the largest farm, all silent.
  return call<Inspection>(find<InspectorActor>(context_, "inspector"), Inspect{true, node},
                          survey_patience)
      .actors;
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

std::vector<JobVersion> Farm::versions(const std::string& job) const {
  return context_.database.read(store::ListVersions{job});
}

std::string Farm::definition(const Digest& digest) const {
  return context_.database.read(store::GetDefinition{digest});
}

std::vector<RefHistory> Farm::histories(const std::string& job, std::size_t limit) const {
  return context_.database.read(store::ListHistories{job, limit});
}

void Farm::put_job(const Job& job, const std::string& by) const {
  supplies().check_jars(job);
  change(context_, PutJob{job, by});
}

void Farm::enable_job(const std::string& name, bool enabled) const {
  change(context_, EnableJob{name, enabled});
}

void Farm::remove_job(const std::string& name) const { change(context_, RemoveJob{name}); }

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
  supplies().check_jars(warming);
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

void Farm::wipe_workspaces(const std::string& agent, const std::string& job) const {
  check_name("job", job);  // It may have been removed.
  require_online(agents(), agent);
  const auto session = find<SessionActor>(context_, "session", agent);
  if (!session) {
    throw restarting();
  }
  caf::anon_send(session, WipeWorkspaces{job});
}

void Farm::evict_cache(const std::string& agent, const std::string& by) const {
  require_online(agents(), agent);
  tell_prefetch(context_, agent, EvictBlobs{by});
}

std::vector<DestinationView> Farm::outbox() const {
  auto troubles =
      try_call<Troubles>(find<OutboxActor>(context_, "outbox"), GetTroubles{}, read_patience)
          .value_or(Troubles())
          .by_destination;
  auto views = context_.database.read(store::ListDestinations{});
  for (DestinationView& view : views) {
    const auto trouble = troubles.extract(view.destination);
    view.trouble = trouble ? trouble.mapped() : "";
  }
  for (const auto& [destination, trouble] : troubles) {
    views.push_back({.destination = destination, .trouble = trouble});
  }
  return views;
}

void Farm::drop_entries(const std::string& destination) const {
  call<Result<Done>>(find<OutboxActor>(context_, "outbox"), DropEntries{destination},
                     change_patience)
      .value();
}

BlobStore& Farm::blobs() const { return context_.library->blobs; }

Watches Farm::watches() const { return Watches(context_); }

Supplies Farm::supplies() const { return Supplies(context_); }

}  // namespace drover
