// The prefetch actor: the master's end of one agent's blob traffic.

#include "actors/prefetch/prefetch_actor.hpp"

#include <fmt/core.h>

#include "actors/prefetch/prefetcher.hpp"
#include "messages/mirror_actors.hpp"

namespace drover {
namespace {

class Prefetch : public Actor<PrefetchActor> {
 public:
  static constexpr auto kind = "prefetch";

  Prefetch(Self self, std::shared_ptr<Library> library, PrefetchMode mode)
      : Actor(self),
        library_(std::move(library)),
        mode_(mode),
        prefetcher_(library_, mode,
                    {.send = [this](FromPrefetch message) { send_to_cache(std::move(message)); },
                     .find = std::bind_front(&Prefetch::find, this),
                     .turn = turn(),
                     .blob_io = node().blob_io,
                     .blob_work = node().blob_work}) {}

  Behavior behavior() override {
    return handlers([this](const GrantBlobs& grant) { prefetcher_.grant(grant); },
                    [this](RevokeBlobs order) { prefetcher_.revoke(order.attempt); },
                    [this](const CacheHolds& holds) {
                      cache_ = sender<ClassCacheActor>();
                      prefetcher_.receive(holds);
                      pass_on_eviction();
                    },
                    [this](CacheGone) {
                      cache_ = nullptr;
                      prefetcher_.disconnect();
                    },
                    [this](const BlobAdded& news) { prefetcher_.receive(news); },
                    [this](const BlobDropped& news) { prefetcher_.receive(news); },
                    [this](const WantBytes& request) { prefetcher_.receive(request); },
                    [this](const WantBlob& request) { prefetcher_.receive(request); },
                    [this](const WantFile& request) { prefetcher_.receive(request); },
                    [this](BytesStored credit) { prefetcher_.receive(credit); },
                    [this](JvmReads& reads) { prefetcher_.receive(std::move(reads)); },
                    [this](const FilesUsed& used) { prefetcher_.receive(used); },
                    [this](const WarmCache& order) { prefetcher_.warm(order.blobs); },
                    [this](EvictBlobs& order) {
                      prefetcher_.cool();
                      eviction_ = std::move(order);
                      pass_on_eviction();
                    });
  }

 private:
  void send_to_cache(FromPrefetch outgoing) {
    std::visit([this](auto& message) { send(cache_, std::move(message)); }, outgoing);
  }

  void find(const std::string& name, const FindFile& request,
            const std::function<void(const Result<FoundFile>&)>& then) {
    const auto is_gone = [name, then] {
      then(Error(Error::Kind::unavailable,
                 fmt::format("the master has no mirror {}, or it has just been changed; `drover "
                             "mirrors` lists them",
                             name)));
    };
    if (const auto mirror =
            node().directory.find<MirrorActor>(actor_id(node().name, "mirror", name))) {
      self_.request(mirror, caf::infinite, request)
          .then([then](const Result<FoundFile>& found) { then(found); },
                [is_gone](const caf::error&) { is_gone(); });
    } else {
      mailbox().post(is_gone);
    }
  }

  /// An agent is online a moment before its cache has introduced itself.
  void pass_on_eviction() {
    if (cache_ && eviction_) {
      send(cache_, std::move(*eviction_));
      eviction_.reset();
    }
  }

  std::string doing() const override {
    const Prefetcher::Summary summary = prefetcher_.summary();
    if (!summary.connected) {
      return "waiting for the agent's cache";
    }
    if (summary.backlog > 0) {
      return fmt::format("waiting for the disk or a mirror, with {} to go", summary.backlog);
    }
    return summary.queued_spans > 0 || summary.bytes_in_flight > 0 ? "sending" : "idle";
  }

  nlohmann::json state() const override {
    const Prefetcher::Summary summary = prefetcher_.summary();
    return {{"mode", name_of(mode_)},
            {"builds", summary.attempts},
            {"backlog", summary.backlog},
            {"requests", summary.counts.requests},
            {"round_trips", summary.counts.round_trips},
            {"hints_sent", summary.counts.hints_sent},
            {"hints_used", summary.counts.hints_used},
            {"files_requested", summary.counts.files_requested},
            {"files_pushed", summary.counts.files_pushed},
            {"profiles", library_->profiles.count()},
            {"profiles_applied", summary.counts.profiles_applied},
            {"profiles_learned", summary.counts.profiles_learned},
            {"warming_jars", summary.warming_blobs},
            {"queued_spans", summary.queued_spans},
            {"bytes_sent", summary.bytes_sent},
            {"bytes_in_flight", summary.bytes_in_flight},
            {"background_window", summary.background_window},
            {"analyses", library_->analyses.made()}};
  }

  std::shared_ptr<Library> library_;
  PrefetchMode mode_;
  ClassCacheActor cache_;
  std::optional<EvictBlobs> eviction_;
  Prefetcher prefetcher_;
};

}  // namespace

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<Library> library, PrefetchMode mode) {
  return spawn<Prefetch>(place, agent, std::move(library), mode);
}

}  // namespace drover
