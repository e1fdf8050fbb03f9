// The class-cache actor: an agent's end of blob traffic.

#include "actors/agent/cache/cache_actor.hpp"

#include <fmt/core.h>

#include "actors/agent/cache/class_cache.hpp"

namespace drover {
namespace {

class Cache : public Actor<ClassCacheActor> {
 public:
  static constexpr auto kind = "class-cache";

  Cache(Self self, const fs::path& folder, std::uint64_t limit)
      : Actor(self),
        limit_(limit),
        cache_(folder, limit,
               {.send = [this](FromCache message) { send_to_prefetch(std::move(message)); },
                .turn = turn(),
                .after = [this](Duration delay, auto task) { after(delay, std::move(task)); },
                .blob_io = node().blob_io,
                .blob_work = node().blob_work,
                .watcher = node().watcher},
               [this] { take_up_postponed(); }) {}

  Behavior behavior() override {
    return handlers(
        taking<FetchFrom>([this](const FetchFrom& news) {
          prefetch_ = news.prefetch;
          cache_.introduce();
        }),
        taking<HoldBlobs>([this](const HoldBlobs& order) {
          cache_.hold(order.attempt, order.class_paths, order.tools);
        }),
        taking<ReleaseBlobs>([this](ReleaseBlobs order) { cache_.release(order.attempt); }),
        answering<PrepareJava, Result<JavaLaunch>>([this](const PrepareJava& request, auto answer) {
          cache_.prepare(request.attempt, request.folder, request.step, request.environment, answer,
                         request.is_sandboxed);
        }),
        answering<FinishJava, Traffic>([this](const FinishJava& request, auto answer) {
          cache_.finish(request.attempt, request.folder, answer);
        }),
        answering<SupplyAttempt, Result<ToolsReady>>(
            [this](const SupplyAttempt& order, auto answer) { cache_.supply(order, answer); }),
        answering<EndSupply, Traffic>(
            [this](EndSupply order, auto answer) { cache_.end_supply(order.attempt, answer); }),
        answering<AwaitInputs, Result<InputsReady>>(
            [this](const AwaitInputs& order, auto answer) { cache_.await_inputs(order, answer); }),
        answering<AdoptBlob, Done>([this](const AdoptBlob& order, auto answer) {
          cache_.adopt(order.file, [answer] { answer(Done{}); });
        }),
        receiving<JarOutline>(), receiving<BlobBytes>(), receiving<BlobUnavailable>(),
        receiving<MirrorFiles>(), receiving<ToolUnavailable>(), receiving<EvictBlobs>());
  }

 private:
  /// Until the cache knows what its folder holds, messages wait, in order.
  template <class Message, class Handle>
  std::function<void(Message&)> taking(Handle handle) {
    return [this, handle](Message& message) {
      if (is_loaded_) {
        handle(std::move(message));
      } else {
        postponed_.emplace_back([handle, message = std::move(message)] { handle(message); });
      }
    };
  }

  template <class Message>
  std::function<void(Message&)> receiving() {
    return taking<Message>([this](Message message) { cache_.receive(std::move(message)); });
  }

  template <class Request, class Response, class Handle>
  std::function<caf::typed_response_promise<Response>(Request&)> answering(Handle handle) {
    return [this, handle](Request& request) {
      const auto answer = promise<Response>();
      taking<Request>([handle, answer](const Request& taken) {
        handle(taken, [answer](const Response& response) {
          caf::typed_response_promise<Response>(answer).deliver(response);
        });
      })(request);
      return answer;
    };
  }

  void take_up_postponed() {
    is_loaded_ = true;
    for (const auto& task : std::exchange(postponed_, {})) {
      task();
    }
  }

  void send_to_prefetch(FromCache outgoing) {
    std::visit([this](auto& message) { send(prefetch_, std::move(message)); }, outgoing);
  }

  std::string doing() const override {
    const ClassCache::Summary summary = cache_.summary();
    if (!is_loaded_) {
      return fmt::format("reading its folder, while {} messages wait", postponed_.size());
    }
    if (summary.backlog > 0) {
      return fmt::format("waiting for the disk, with {} to go", summary.backlog);
    }
    if (summary.waiting_steps > 0) {
      return prefetch_ ? "fetching" : "waiting for the master";
    }
    return summary.archiving ? "making an archive" : "idle";
  }

  nlohmann::json state() const override {
    const ClassCache::Summary summary = cache_.summary();
    return {{"whole_jars", summary.whole_blobs},
            {"partial_jars", summary.partial_blobs},
            {"tools", summary.tools},
            {"bytes", summary.bytes},
            {"limit", limit_},
            {"builds", summary.attempts},
            {"backlog", summary.backlog + postponed_.size()},
            {"waiting_steps", summary.waiting_steps},
            {"archives", summary.archives},
            {"archiving", summary.archiving},
            {"hits", summary.counts.hits},
            {"misses", summary.counts.misses},
            {"evictions", summary.evictions},
            {"refetches", summary.counts.refetches},
            {"transfers", summary.transfers},
            {"bytes_fetched", summary.counts.bytes_fetched},
            {"waits", summary.waits}};
  }

  std::uint64_t limit_;
  PrefetchActor prefetch_;
  bool is_loaded_ = false;
  std::vector<std::function<void()>> postponed_;
  ClassCache cache_;
};

}  // namespace

ClassCacheActor spawn_class_cache(const Place& place, fs::path folder, std::uint64_t limit) {
  return spawn<Cache>(place, "", std::move(folder), limit);
}

}  // namespace drover
