#include "actors/master/outside.hpp"

#include <fmt/format.h>

#include "actors/master/farm_calls.hpp"
#include "actors/master/store/queries.hpp"
#include "messages/outside_actors.hpp"

namespace drover {
namespace {

using namespace farm_calls;

constexpr Duration repository_patience = std::chrono::seconds(45);

/// Null if the job has no source.
WatcherActor watcher_of(const MasterContext& context, const std::string& job) {
  const std::string repository = context.database.read(store::FindRepository{job});
  return repository.empty() ? WatcherActor()
                            : call<FoundWatcher>(find<RepositoriesActor>(context, "repositories"),
                                                 FindWatcher{repository})
                                  .actor;
}

}  // namespace

std::optional<Prepared> Outside::prepare(const std::string& job, const std::string& ref) const {
  const WatcherActor watcher = watcher_of(context_, job);
  if (!watcher || !context_.database.read(store::GetJob{job}).enabled) {
    return std::nullopt;
  }
  const auto prepared = try_call<Result<Prepared>>(watcher, Prepare{job, ref}, repository_patience);
  if (!prepared) {
    throw Error(Error::Kind::unavailable,
                fmt::format("the repository of job \"{}\" is slow to answer; try again", job));
  }
  if (!*prepared) {
    // It isn't the master that is away, so clients must not wait as they would for that.
    const Error& error = prepared->error();
    throw Error(error.kind() == Error::Kind::not_found ? error.kind() : Error::Kind::conflict,
                fmt::format("job \"{}\" can't read its source: {}", job, error.what()));
  }
  return prepared->value();
}

WatchView Outside::watch_of(const std::string& job) const {
  return try_call<WatchView>(watcher_of(context_, job), GetWatch{job}, read_patience)
      .value_or(WatchView());
}

std::optional<Signature> Outside::signature_for(const Job& job) const {
  const Forge forge = job.source.value_or(Source()).forge.value_or(Forge());
  return forge.webhook_secret.empty()
             ? std::nullopt
             : std::optional(Signature(forge.kind, context_.secret(forge.webhook_secret)));
}

void Outside::note_webhook(const std::string& job, const std::string& refusal) const {
  if (const WatcherActor watcher = watcher_of(context_, job)) {
    caf::anon_send(watcher, Webhook{job, refusal});
  }
}

std::vector<DestinationView> Outside::outbox() const {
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

void Outside::drop_entries(const std::string& destination) const {
  call<Result<Done>>(find<OutboxActor>(context_, "outbox"), DropEntries{destination},
                     change_patience)
      .value();
}

}  // namespace drover
