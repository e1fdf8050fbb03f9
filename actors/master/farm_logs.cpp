// Farm's operations on the streams of attempts: logs, artifacts and test reports.
#include <fmt/format.h>

#include "actors/master/farm.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/node/function_actor.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {

namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

constexpr Duration follow_patience = 15s;

Error no_longer_kept() { return {Error::Kind::not_found, "the build is no longer kept"}; }

LogExtent stored_extent(const MasterContext& context, const AttemptName& name,
                        const AttemptRecord& attempt) {
  return {context.logs->fetch(name).string(), attempt.log.durable, true};
}

/// How far an unfinished attempt's log goes, without waiting for more.
LogExtent present_extent(const MasterContext& context, const AttemptName& name, AttemptId id) {
  const auto actor = find<AttemptActor>(context, "attempt", name.text());
  if (const auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
    if (progress->log.readable == ByteOffset{}) {
      return {};
    }
    if (auto extent = try_call<LogExtent>(actor, AwaitLog{}, 1s); extent && !extent->file.empty()) {
      return *extent;
    }
  }
  const auto again = context.database.read(store::FindAttempt{id});
  return again && again->outcome ? stored_extent(context, name, *again) : LogExtent{};
}

/// Gives `then` the answer, or an empty one if none comes: the follower then asks again.
template <class Response, class Handle, class Request>
void ask_for_follower(const Handle& actor, Request request, std::function<void(Response)> then) {
  spawn_function(actor.home_system(), [=](caf::event_based_actor* self) {
    self->request(actor, follow_patience, request)
        .then([=](Response& response) { then(std::move(response)); },
              [=](const caf::error&) { then({}); });
  });
}

}  // namespace

void Farm::await_log(const BuildKey& build, AttemptId id, ByteOffset offset, bool wait,
                     std::function<void(Result<LogExtent>)> then) const {
  const auto attempt = context_.database.read(store::FindAttempt{id});
  if (!attempt) {
    return then(no_longer_kept());
  }
  const AttemptName name = attempt->name_in(build.name);
  if (attempt->outcome) {
    then(stored_extent(context_, name, *attempt));
  } else if (!wait) {
    then(present_extent(context_, name, id));
  } else if (const auto actor = find<AttemptActor>(context_, "attempt", name.text())) {
    ask_for_follower<LogExtent>(actor, AwaitLog{offset}, then);
  } else {
    await_attempt(build, name.position, [then](const Result<Done>& done) {
      then(done ? Result<LogExtent>() : done.error());
    });
  }
}

NextLog Farm::next_log(BuildId build, std::uint32_t position) const {
  const bool is_unfinished = context_.database.read(store::IsUnfinished{build});
  return {context_.database.read(store::FindLoggedAttempt{build, position}), is_unfinished};
}

void Farm::await_attempt(const BuildKey& build, std::uint32_t position,
                         const std::function<void(Result<Done>)>& then) const {
  const auto master = find<MasterActor>(context_, "master");
  if (!master || !scheduler(context_)) {
    return then(restarting());
  }
  ask_for_follower<AwakeBuild>(master, build, [position, then](const AwakeBuild& awake) {
    if (awake.actor) {
      ask_for_follower<Done>(awake.actor, AwaitAttempt{position}, then);
    } else {
      then(restarting());
    }
  });
}

fs::path Farm::file_of(const AttemptName& attempt, StreamKind kind) const {
  return context_.logs->fetch(attempt, kind);
}

std::vector<fs::path> Farm::peer_reports(BuildId build, const AttemptName& attempt) const {
  std::vector<fs::path> files;
  for (const AttemptName& peer : context_.database.read(store::ListPeerReports{build, attempt})) {
    files.push_back(file_of(peer, StreamKind::report));
  }
  return files;
}

void Farm::flush_log(const BuildRecord& build) const {
  if (build.state == BuildState::queued) {
    throw Error(Error::Kind::conflict,
                fmt::format("{} is still queued, so it has no log to flush", build.name.text()));
  }
  for (const AttemptRecord& attempt : build.attempts) {
    if (attempt.state != BuildState::running) {
      continue;
    }
    if (const auto writer =
            find<LogWriterActor>(context_, "log-writer", attempt.name_in(build.name).text())) {
      caf::anon_send(writer, SyncLogNow{});
    } else if (!context_.database.read(store::FindAttempt{attempt.id}).value().outcome) {
      throw restarting();
    }
  }
}

}  // namespace drover
