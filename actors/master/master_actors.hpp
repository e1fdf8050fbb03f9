// Starts the master's actors. messages/master_actors.hpp says what they answer.
#pragma once

#include <set>

#include "actors/master/context.hpp"
#include "actors/node/actor.hpp"
#include "messages/master_actors.hpp"

namespace drover {

/// The actors that all others rely on. If one of them crashes the master restarts the whole tree,
/// so these handles hold for as long as their holder lives.
struct Core {
  const MasterContext* context = nullptr;
  MasterActor master;
  StoreActor store;
  SchedulerActor scheduler;
};

/// What the scheduler starts from.
struct Snapshot {
  bool paused = false;
  std::vector<JobRules> jobs;
  std::vector<AgentRecord> agents;
  std::vector<QueuedBuild> queued;
  std::vector<Placement> running;
  std::vector<Placement> recent;
};

MasterActor spawn_master(const Place& place, const MasterContext& context);
StoreActor spawn_store(const Place& place, Database& database);
SchedulerActor spawn_scheduler(const Place& place, const Core& core, const Snapshot& snapshot);
AnyActor spawn_janitor(const Place& place, const Core& core);
AnyActor spawn_mirrors(const Place& place, const Core& core);
AnyActor spawn_timetable(const Place& place, const Core& core);
/// `builds` are those that are committed to the agent.
SessionActor spawn_session(const Place& place, const Core& core, const AgentRecord& agent,
                           const std::set<BuildId>& builds);
BuildActor spawn_build(const Place& place, const Core& core, const Placement& placement,
                       const SessionActor& session);

/// An actor that keeps its truth in the store.
template <class Interface>
class StoreClient : public Actor<Interface> {
 protected:
  using Actor<Interface>::Actor;

  /// Commits `change`, and calls `then` with a Result of what it returned. Fails if the disk does.
  template <class Change, class Then>
  void commit(const StoreActor& store, Change change, Then then, bool insist = false) {
    using Value = ValueOf<Change, Sql&>;
    const auto value = std::make_shared<Value>();
    const auto keep = [change = std::move(change), value](Sql& sql) {
      if constexpr (std::is_void_v<std::invoke_result_t<Change&, Sql&>>) {
        change(sql);
      } else {
        *value = change(sql);
      }
    };
    this->ask(store, Commit{keep, insist},
              [then = std::move(then), value](const Result<Done>& done) mutable {
                then(done ? Result<Value>(std::move(*value)) : Result<Value>(done.error()));
              });
  }

  /// As commit(), but waits out a failing disk, and `then` gets the value itself.
  template <class Change, class Then>
  void insist(const StoreActor& store, Change change, Then then) {
    commit(
        store, std::move(change),
        [then = std::move(then)](auto result) mutable { then(std::move(result.value())); }, true);
  }
};

}  // namespace drover
