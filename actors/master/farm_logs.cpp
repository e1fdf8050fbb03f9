// Farm's operations on logs.

#include <fmt/core.h>

#include "actors/master/farm.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/node/function_actor.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

constexpr Duration follow_patience = 15s;

LogExtent stored_extent(const MasterContext& context, const BuildRecord& build) {
  return {context.logs->file_of(build.name).string(), build.attempt.log.durable, true};
}

/// How far an unfinished build's log goes, without waiting for more.
LogExtent present_extent(const MasterContext& context, const BuildRecord& build) {
  const auto actor = find<AttemptActor>(context, "attempt", build.name.text());
  if (const auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
    if (progress->log.readable == ByteOffset{}) {
      return {};
    }
    if (auto extent = try_call<LogExtent>(actor, AwaitLog{}, 1s); extent && !extent->file.empty()) {
      return *extent;
    }
  }
  const auto again = context.database.read(store::FindBuild{build.id});
  return again && again->state == BuildState::finished ? stored_extent(context, *again)
                                                       : LogExtent{};
}

/// Gives `then` the answer, or an empty extent if none comes: the follower then asks again.
template <class Response, class Handle, class Request>
void ask_for_follower(const Handle& actor, Request request, std::function<void(Response)> then) {
  spawn_function(actor.home_system(), [=](caf::event_based_actor* self) {
    self->request(actor, follow_patience, request)
        .then([=](Response& response) { then(std::move(response)); },
              [=](const caf::error&) { then({}); });
  });
}

}  // namespace

void Farm::await_log(BuildId id, ByteOffset offset, bool wait,
                     std::function<void(Result<LogExtent>)> then) const {
  const auto build = context_.database.read(store::FindBuild{id});
  if (!build) {
    then(Error(Error::Kind::not_found, "the build is no longer kept"));
  } else if (build->state == BuildState::finished) {
    then(stored_extent(context_, *build));
  } else if (!wait) {
    then(present_extent(context_, *build));
  } else if (const auto actor = find<AttemptActor>(context_, "attempt", build->name.text())) {
    ask_for_follower<LogExtent>(actor, AwaitLog{offset}, then);
  } else if (const SchedulerActor queue = scheduler(context_)) {
    ask_for_follower<Done>(queue, AwaitStart{build->attempt.id},
                           [then](Done) { then(LogExtent{}); });
  } else {
    then(restarting());
  }
}

fs::path Farm::log_file(const BuildName& build) const { return context_.logs->file_of(build); }

void Farm::flush_log(const BuildRecord& build) const {
  if (build.state == BuildState::queued) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} is still queued, so it has no log to flush", build.name.text()));
  }
  if (const auto writer = find<LogWriterActor>(context_, "log-writer", build.name.text())) {
    caf::anon_send(writer, SyncLogNow{});
  } else if (this->build(build.name.job, build.name.number).state != BuildState::finished) {
    throw restarting();
  }
}

}  // namespace drover
