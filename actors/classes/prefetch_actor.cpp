// The prefetch actor: the master's end of one agent's class traffic.

#include "actors/classes/class_actors.hpp"
#include "actors/classes/prefetcher.hpp"
#include "actors/classes/strand_actor.hpp"

namespace drover {
namespace {

class Prefetch : public StrandActor<PrefetchActor, Prefetcher, ClassCacheActor, FromPrefetch> {
 public:
  static constexpr auto kind = "prefetch";

  Prefetch(Self self, std::shared_ptr<JarStore> jars, PrefetchMode mode)
      : StrandActor(self), jars_(std::move(jars)), mode_(mode) {
    const auto later = [strand = strand_](std::function<void()> task) {
      strand->post(std::move(task));
    };
    start(std::make_shared<Prefetcher>(jars_, mode, Prefetcher::Outlets{outlet(), later}));
  }

  Behavior behavior() override {
    return handlers(
        [this](GrantJars& message) {
          on_strand([message = std::move(message)](Prefetcher& prefetcher) {
            prefetcher.grant(message.build, message.class_paths, message.mains);
          });
        },
        [this](RevokeJars message) {
          on_strand([message](Prefetcher& prefetcher) { prefetcher.revoke(message.build); });
        },
        [this](CacheGone) {
          change_peer({});
          on_strand([](Prefetcher& prefetcher) { prefetcher.disconnect(); });
        },
        [this](CacheHolds& message) {
          change_peer(sender<ClassCacheActor>());
          passing_on<CacheHolds>()(message);
        },
        passing_on<JarDropped>(), passing_on<WantBytes>(), passing_on<WantJar>(),
        passing_on<BytesStored>(), [](JvmReads&) {}, [](WarmCache&) {},
        [this](EvictJars& order) { send(peer_, std::move(order)); });
  }

 private:
  std::string doing() const override {
    if (!summary_.connected) {
      return "waiting for the agent's cache";
    }
    return summary_.queued_spans > 0 || summary_.bytes_in_flight > 0 ? "sending jars" : "idle";
  }

  nlohmann::json state() const override {
    return {{"mode", names(mode_)[static_cast<std::size_t>(mode_)]},
            {"builds", summary_.builds},
            {"requests", summary_.requests},
            {"queued_spans", summary_.queued_spans},
            {"bytes_sent", summary_.bytes_sent},
            {"bytes_in_flight", summary_.bytes_in_flight},
            {"background_window", summary_.background_window},
            {"jars_analysed", jars_->analyses_made()}};
  }

  std::shared_ptr<JarStore> jars_;
  PrefetchMode mode_;
};

}  // namespace

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<JarStore> jars, PrefetchMode mode) {
  return spawn<Prefetch>(place, agent, std::move(jars), mode);
}

}  // namespace drover
