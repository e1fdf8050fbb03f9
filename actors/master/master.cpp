// The master actor supervises, and notes the meters for the charts.
//
// The store, the scheduler and the membership hold the order of all changes. So after a crash of
// one of them every child is restarted from what is committed, and agents reconnect and reconcile
// just as after a restart of the process. Any other actor that crashes is restarted alone.

#include "actors/admin/inspector.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/storage/storage_actor.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/node/tls/link.hpp"
#include "actors/platform/meters.hpp"

namespace drover {
namespace {

class Master : public StoreClient<MasterActor> {
 public:
  static constexpr auto kind = "master";

  Master(Self self, const MasterContext* context) : StoreClient(self), core_{context, handle()} {
    start_children();
    every(ActivityLog::interval, [] { meters().history.add(meters().activity()); });
  }

  Behavior behavior() override {
    return handlers(
        [this](AwaitReady) {
          auto answer = promise<Result<Done>>();
          awaiting_.push_back(answer);
          serve_waiting();
          return answer;
        },
        [this](const Placement& placement) {
          if (sender<SchedulerActor>() == core_.scheduler) {  // And not one that has crashed.
            send(wake({placement.build, placement.name}), placement);
          }
        },
        [this](const BuildKey& build) {
          return AwakeBuild{core_.scheduler ? wake(build) : BuildActor()};
        },
        [this](const Arrival& arrival) {
          arrivals_[arrival.link->peer().name] = arrival;
          serve_waiting();
        });
  }

 private:
  void start_children() {
    supervise([this] { return spawn_inspector(below()); });
    core_.store = spawn_store(below(), core_.context->database, core_.context->commits,
                              [context = core_.context] { return context->outage(); });
    rely_on(core_.store);
    supervise([this] { return spawn_mirrors(below(), core_); });
    if (core_.context->storage) {
      supervise([this] { return spawn_storage(below(), *core_.context); });
    }
    // Through the store, so that it comes after any commit that an earlier store had begun.
    insist(core_.store, store::StartReserved{core_.context->settings.log_policy}, [](Done) {});
    insist(core_.store, store::TakeSnapshot{},
           [this](const Snapshot& snapshot) { restore(snapshot); });
  }

  void restore(const Snapshot& snapshot) {
    core_.scheduler = spawn_scheduler(below(), core_, snapshot);
    rely_on(core_.scheduler);
    core_.membership = spawn_membership(below(), core_, snapshot);
    rely_on(core_.membership);
    supervise([this] { return spawn_janitor(below(), core_); });
    supervise([this] { return spawn_timetable(below(), core_); });
    supervise([this] { return spawn_repositories(below(), core_); });
    supervise([this] { return spawn_outbox(below(), core_); });
    for (const OpenBuild& build : snapshot.builds) {
      if (build.needs_actor) {
        wake({build.queued.build.id, build.queued.build.name});
      }
    }
    serve_waiting();
  }

  template <class Child>
  void rely_on(const Child& child) {
    supervise([child] { return child; },
              [this](bool) {
                stop_children();
                core_.scheduler = nullptr;
                builds_.clear();
                after(std::chrono::milliseconds(100), [this] { start_children(); });
              });
  }

  void serve_waiting() {
    if (!core_.scheduler) {
      return;
    }
    for (auto& answer : std::exchange(awaiting_, {})) {
      answer.deliver(Result<Done>());
    }
    for (const auto& [agent, arrival] : std::exchange(arrivals_, {})) {
      send(core_.membership, arrival);
    }
  }

  /// The actor may have crashed. Its successor asks for the placements that it has missed.
  BuildActor wake(const BuildKey& build) {
    if (builds_.try_emplace(build.id).second) {
      supervise(
          [this, build] {
            BuildActor& actor = builds_.at(build.id);
            return actor = spawn_build(below(), core_, build, static_cast<bool>(actor));
          },
          [this, id = build.id](bool crashed) {
            if (!crashed) {
              builds_.erase(id);
            }
          });
    }
    return builds_.at(build.id);
  }

  std::string doing() const override { return core_.scheduler ? "supervising" : "starting"; }

  std::ptrdiff_t count_of(std::string_view wanted) const {
    return std::ranges::count_if(node().directory.entries(), [&](const Directory::Entry& entry) {
      return entry.actor && entry.status.kind == wanted;
    });
  }

  nlohmann::json state() const override {
    return {{"home", core_.context->settings.home.string()},
            {"url", core_.context->url},
            {"sessions", count_of("session")},
            {"builds", count_of("build")}};
  }

  Core core_;
  std::map<BuildId, BuildActor> builds_;
  std::vector<caf::typed_response_promise<Result<Done>>> awaiting_;
  /// The latest of each agent, until the farm is restored.
  std::map<std::string, Arrival> arrivals_;
};

}  // namespace

MasterActor spawn_master(const Place& place, const MasterContext& context) {
  return spawn<Master>(place, "", &context);
}

}  // namespace drover
