#include "actors/master/farm.hpp"

#include <fmt/core.h>

#include "actors/master/farm_calls.hpp"
#include "actors/master/standby/lease.hpp"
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

Farm::Farm(const MasterContext& context) : Farm(context, Sight(context.database)) {}

Farm Farm::for_caller(const TokenRecord& caller, Role role) const {
  return {context_, Sight(context_.database, caller, role)};
}

void Farm::check_health() const {
  status();
  call<Result<Done>>(find<StoreActor>(context_, "store"), CheckStore{}).value();
}

FarmStatus Farm::status() const {
  auto status = call<FarmStatus>(scheduler(context_), GetFarmStatus{});
  const auto outage = context_.outage();
  if (const auto trouble = outage ? outage : context_.database.trouble()) {
    status.store_trouble = trouble->what();
    status.store_trouble_source = trouble->source();
  }
  return sight_.of(status);
}

LeaseView Farm::lease() const {
  return context_.lease != nullptr ? context_.lease->view() : LeaseView();
}

void Farm::hand_over() const {
  if (context_.lease == nullptr) {
    throw Error(Error::Kind::conflict,
                "this master has no lease to hand over, as it runs without --database");
  }
  context_.lease->hand_over();
}

std::vector<AgentView> Farm::agents() const {
  return sight_.shared(call<AgentList>(scheduler(context_), GetAgents{}).agents, &AgentView::teams);
}

std::vector<JobRecord> Farm::jobs() const {
  auto jobs = context_.database.read(store::ListJobs{});
  std::erase_if(jobs,
                [this](const JobRecord& one) { return !sight_.teams().admits(one.job.team); });
  return jobs;
}

JobRecord Farm::job(const std::string& name) const {
  sight_.require_job(name);
  return context_.database.read(store::GetJob{name});
}

std::vector<ActorStatus> Farm::actors(const std::optional<std::string>& node) const {
  constexpr Duration survey_patience =
      std::chrono::seconds(45);  // For the largest farm, all silent.
  return sight_.among(call<Inspection>(find<InspectorActor>(context_, "inspector"),
                                       Inspect{true, node}, survey_patience)
                          .actors);
}

ActorStatus Farm::cache(const std::string& agent) const {
  sight_.require_whole_farm("an agent's cache");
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
  sight_.require_job(job);
  return context_.database.read(store::ListVersions{job});
}

std::string Farm::definition(const Digest& digest) const {
  return context_.database.read(store::GetDefinition{digest});
}

std::vector<RefHistory> Farm::histories(const std::string& job, std::size_t limit) const {
  sight_.require_job(job);
  return context_.database.read(store::ListHistories{job, limit});
}

void Farm::put_job(Job job, const std::string& by) const {
  job.team = sight_.team_for(job);
  supplies().check_jars(job);
  change(context_, PutJob{std::move(job), by, sight_.teams()});
}

void Farm::enable_job(const std::string& name, bool enabled) const {
  sight_.require_job(name);
  change(context_, EnableJob{name, enabled});
}

void Farm::remove_job(const std::string& name) const {
  sight_.require_job(name);
  change(context_, RemoveJob{name});
}

void Farm::pause_queue(bool paused) const { change(context_, PauseQueue{paused}); }

void Farm::drain_agent(const std::string& name, bool draining) const {
  change(context_, DrainAgent{name, draining});
}

void Farm::reserve_agent(const std::string& name, const Teams& teams) const {
  check_teams(teams);
  change(context_, ReserveAgent{name, teams});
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
  if (!sight_.teams().is_whole_farm()) {  // A destination may serve several teams.
    return {};
  }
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

Supplies Farm::supplies() const { return {context_, sight_}; }

}  // namespace drover
