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
          change_peer(cache_ = nullptr);
          on_strand([](Prefetcher& prefetcher) { prefetcher.disconnect(); });
        },
        [this](CacheHolds& message) {
          change_peer(cache_ = sender<ClassCacheActor>());
          passing_on<CacheHolds>()(message);
          pass_on_eviction();
        },
        passing_on<JarDropped>(), passing_on<WantBytes>(), passing_on<WantJar>(),
        passing_on<BytesStored>(), passing_on<JvmReads>(),
        [this](WarmCache& order) {
          on_strand([order = std::move(order)](Prefetcher& prefetcher) {
            prefetcher.warm(order.class_paths);
          });
        },
        [this](EvictJars& order) {
          on_strand([](Prefetcher& prefetcher) { prefetcher.cool(); });
          eviction_ = std::move(order);
          pass_on_eviction();
        });
  }

 private:
  /// An agent is online a moment before its cache has introduced itself.
  void pass_on_eviction() {
    if (cache_ && eviction_) {
      send(cache_, std::move(*eviction_));
      eviction_.reset();
    }
  }

  std::string doing() const override {
    if (!summary_.connected) {
      return "waiting for the agent's cache";
    }
    return summary_.queued_spans > 0 || summary_.bytes_in_flight > 0 ? "sending jars" : "idle";
  }

  nlohmann::json state() const override {
    return {{"mode", names(mode_)[static_cast<std::size_t>(mode_)]},
            {"builds", summary_.builds},
            {"requests", summary_.counts.requests},
            {"round_trips", summary_.counts.round_trips},
            {"hints_sent", summary_.counts.hints_sent},
            {"hints_used", summary_.counts.hints_used},
            {"profiles", jars_->profiles().count()},
            {"profiles_applied", summary_.counts.profiles_applied},
            {"profiles_learned", summary_.counts.profiles_learned},
            {"warming_jars", summary_.warming_jars},
            {"queued_spans", summary_.queued_spans},
            {"bytes_sent", summary_.counts.bytes_sent},
            {"bytes_in_flight", summary_.bytes_in_flight},
            {"background_window", summary_.background_window},
            {"analyses", jars_->analyses_made()}};
  }

  std::shared_ptr<JarStore> jars_;
  PrefetchMode mode_;
  ClassCacheActor cache_;
  std::optional<EvictJars> eviction_;
};

}  // namespace

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<JarStore> jars, PrefetchMode mode) {
  return spawn<Prefetch>(place, agent, std::move(jars), mode);
}

}  // namespace drover
