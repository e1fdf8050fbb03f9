#include "actors/master/watches.hpp"

#include <fmt/format.h>

#include "actors/master/farm_calls.hpp"
#include "actors/master/store/queries.hpp"
#include "messages/trigger_actors.hpp"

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

std::optional<Prepared> Watches::prepare(const std::string& job, const std::string& ref) const {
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

WatchView Watches::watch_of(const std::string& job) const {
  return try_call<WatchView>(watcher_of(context_, job), GetWatch{job}, read_patience)
      .value_or(WatchView());
}

std::optional<Signature> Watches::signature_for(const Job& job) const {
  const Forge forge = job.source.value_or(Source()).forge.value_or(Forge());
  return forge.webhook_secret.empty()
             ? std::nullopt
             : std::optional(
                   Signature(forge.kind, context_.secret(job.team, forge.webhook_secret)));
}

void Watches::note_webhook(const std::string& job, const std::string& refusal) const {
  if (const WatcherActor watcher = watcher_of(context_, job)) {
    caf::anon_send(watcher, Webhook{job, refusal});
  }
}

}  // namespace drover
