// The class-cache actor: an agent's end of class traffic.

#include "actors/classes/class_actors.hpp"
#include "actors/classes/class_cache.hpp"
#include "actors/classes/strand_actor.hpp"

namespace drover {
namespace {

class Cache : public StrandActor<ClassCacheActor, ClassCache, PrefetchActor, FromCache> {
 public:
  static constexpr auto kind = "class-cache";

  Cache(Self self, const fs::path& folder, std::uint64_t limit) : StrandActor(self), limit_(limit) {
    start(std::make_shared<ClassCache>(
        folder, limit, ClassCache::Outlets{outlet(), strand_, node().syncs, node().watcher}));
    on_strand([](ClassCache& cache) { cache.load(); });
  }

  Behavior behavior() override {
    return handlers(
        [this](const FetchFrom& message) {
          change_peer(message.prefetch);
          on_strand([](ClassCache& cache) { cache.introduce(); });
        },
        [this](HoldJars& message) {
          on_strand([message = std::move(message)](ClassCache& cache) {
            cache.hold(message.build, message.class_paths);
          });
        },
        [this](ReleaseJars message) {
          std::erase_if(launches_,
                        [&](const auto& entry) { return entry.first.first == message.build; });
          on_strand([message](ClassCache& cache) { cache.release(message.build); });
        },
        [this](PrepareJava& request) { return prepare(std::move(request)); },
        [this](FinishJava& request) { return finish(std::move(request)); },
        passing_on<JarOutline>(), passing_on<JarBytes>(), passing_on<JarUnavailable>(),
        passing_on<EvictJars>());
  }

 private:
  /// Promises stay with the actor, and the strand knows them by ticket.
  using Ticket = std::pair<BuildId, std::uint64_t>;
  template <class Response>
  using Promises = std::map<Ticket, caf::typed_response_promise<Response>>;

  template <class Response>
  auto keeping(Promises<Response>& promises, Ticket ticket) {
    return [&promises, ticket, home = mailbox()](Response response) {
      home.post([&promises, ticket, response = std::move(response)] {
        if (auto entry = promises.extract(ticket)) {
          entry.mapped().deliver(response);
        }
      });
    };
  }

  caf::typed_response_promise<Result<JavaLaunch>> prepare(PrepareJava request) {
    const Ticket ticket{request.build, ++last_ticket_};
    on_strand(
        [request = std::move(request), answer = keeping(launches_, ticket)](ClassCache& cache) {
          cache.prepare(request.build, request.folder, request.step, request.environment, answer);
        });
    return launches_[ticket] = promise<Result<JavaLaunch>>();
  }

  caf::typed_response_promise<ClassTraffic> finish(FinishJava request) {
    const Ticket ticket{request.build, ++last_ticket_};
    on_strand([request = std::move(request), answer = keeping(figures_, ticket)](
                  ClassCache& cache) { answer(cache.finish(request.build, request.folder)); });
    return figures_[ticket] = promise<ClassTraffic>();
  }

  std::string doing() const override {
    if (summary_.waiting_steps > 0) {
      return peer_ ? "fetching classes" : "waiting for the master";
    }
    return summary_.archiving ? "making an archive" : "idle";
  }

  nlohmann::json state() const override {
    return {{"whole_jars", summary_.whole_jars},
            {"partial_jars", summary_.partial_jars},
            {"bytes", summary_.bytes},
            {"limit", limit_},
            {"builds", summary_.builds},
            {"waiting_steps", summary_.waiting_steps},
            {"archives", summary_.archives},
            {"archiving", summary_.archiving},
            {"hits", summary_.counts.hits},
            {"misses", summary_.counts.misses},
            {"evictions", summary_.counts.evictions},
            {"refetches", summary_.counts.refetches},
            {"transfers", summary_.transfers},
            {"bytes_fetched", summary_.counts.bytes_fetched},
            {"waits", summary_.counts.waits}};
  }

  std::uint64_t limit_;
  std::uint64_t last_ticket_ = 0;
  Promises<Result<JavaLaunch>> launches_;
  Promises<ClassTraffic> figures_;
};

}  // namespace

ClassCacheActor spawn_class_cache(const Place& place, fs::path folder, std::uint64_t limit) {
  return spawn<Cache>(place, "", std::move(folder), limit);
}

}  // namespace drover
