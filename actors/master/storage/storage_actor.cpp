#include "actors/master/storage/storage_actor.hpp"

#include "actors/master/storage/storage.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/prefetch/library.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration probe_interval = 2s;
constexpr Duration bucket_retry_delay = 10s;
constexpr Duration reconcile_interval = 5min;
/// A sweep lists every stream.
constexpr Duration bucket_sweep_interval = 6h;
/// Past it, the next sweep finds them.
constexpr std::size_t doomed_limit = 100'000;
constexpr std::size_t deletion_batch = 100;

void delete_streams(Storage& storage, const std::vector<AttemptName>& attempts) {
  std::vector<std::vector<BucketObject>> lists(attempts.size());
  in_parallel(attempts.size(), [&](std::size_t index) {
    lists[index] = storage.bucket.list(start_of_keys(attempts[index]));
  });
  std::vector<BucketObject> objects;
  for (auto& list : lists) {
    std::ranges::move(list, std::back_inserter(objects));
  }
  storage.remove(objects);
}

/// An attempt is committed before its first byte is uploaded, so the store knows all that are
/// listed, unless they have been deleted or are a later master's. Returns the next page's token.
std::string sweep_page(const MasterContext& context, std::string token) {
  context.storage->probe();
  auto objects = context.storage->bucket.list_page("builds/", token);
  std::erase_if(objects, [&](const BucketObject& object) {
    const auto attempt = attempt_in(object.key);
    return !attempt || context.database.read(store::AreFilesKept{*attempt});
  });
  context.storage->remove(objects);
  return token;
}

void reconcile_blobs(const MasterContext& context) {
  context.storage->probe();
  BlobStore& blobs = context.library->blobs;
  const std::set<Digest> needed = context.database.read(store::NeededBlobs{blobs.folder()});
  for (const Digest& digest : needed) {
    result_of([&] { blobs.open(digest); });  // That deletes a damaged one, which is then fetched.
  }
  const auto unused = context.storage->blobs.reconcile(needed);
  if (!context.outage()) {
    context.storage->remove(unused);
  }
}

class StorageKeeper : public Actor<StorageActor> {
 public:
  static constexpr auto kind = "storage";

  StorageKeeper(Self self, const MasterContext* context) : Actor(self), context_(*context) {
    probe();
    trim();
    after(probe_interval, [this] { sweep(""); });
    after(probe_interval, [this] { reconcile(); });
  }

  Behavior behavior() override {
    return handlers([this](const DeleteStreams& order) {
      for (const ExpiredBuild& build : order.builds) {
        doomed_.insert(doomed_.end(), build.files.begin(), build.files.end());
      }
      doomed_.resize(std::min(doomed_.size(), doomed_limit));
      if (!std::exchange(is_deleting_, true)) {
        delete_some();
      }
    });
  }

 private:
  void probe() {
    offload(
        node().outside, [storage = context_.storage] { storage->probe(); },
        [this](const Result<Done>&) {
          if (const std::string trouble = context_.storage->trouble();
              std::exchange(trouble_, trouble).empty() != trouble.empty()) {
            trouble.empty() ? report_info("the bucket answers again") : report_error("{}", trouble);
          }
          after(probe_interval, [this] { probe(); });
        });
  }

  void trim() {
    offload(
        node().syncs,
        [&context = context_] {
          return context.storage->trim_cache(context.settings.storage_cache);
        },
        [this](const Result<std::uint64_t>& bytes) {
          cached_bytes_ = bytes ? bytes.value() : cached_bytes_;
          after(probe_interval, [this] { trim(); });
        });
  }

  void delete_some() {
    const std::size_t count = std::min(doomed_.size(), deletion_batch);
    is_deleting_ = count > 0;
    if (!is_deleting_) {
      return;
    }
    const auto end = doomed_.begin() + static_cast<std::ptrdiff_t>(count);
    keep_trying([storage = context_.storage,
                 batch = std::vector(doomed_.begin(), end)] { delete_streams(*storage, batch); },
                [this, count](Done) {
                  doomed_.erase(doomed_.begin(),
                                doomed_.begin() + static_cast<std::ptrdiff_t>(count));
                  deleted_ += count;
                  delete_some();
                });
  }

  void sweep(const std::string& token) {
    is_sweeping_ = true;
    offload(
        node().outside, [&context = context_, token] { return sweep_page(context, token); },
        [this](const Result<std::string>& next) {
          note(next);
          is_sweeping_ = next && !next.value().empty();
          after(is_sweeping_ ? Duration()
                : next       ? bucket_sweep_interval
                             : 6 * bucket_retry_delay,
                [this, rest = next ? next.value() : ""] { sweep(rest); });
        });
  }

  void reconcile() {
    keep_trying([&context = context_] { reconcile_blobs(context); },
                [this](Done) { after(reconcile_interval, [this] { reconcile(); }); });
  }

  void keep_trying(const std::function<void()>& work, const std::function<void(Done)>& then) {
    offload(node().outside, work, [this, work, then](const Result<Done>& done) {
      note(done);
      done ? then({}) : after(bucket_retry_delay, [this, work, then] { keep_trying(work, then); });
    });
  }

  void note(const auto& outcome) { upkeep_trouble_ = outcome ? "" : outcome.error().what(); }

  std::string doing() const override {
    return !trouble_.empty() ? "waiting for the bucket"
           : is_deleting_    ? "deleting old builds"
           : is_sweeping_    ? "sweeping"
                             : "idle";
  }

  nlohmann::json state() const override {
    return {{"bucket", context_.settings.services.storage},
            {"cached_bytes", cached_bytes_},
            {"deleted_attempts", deleted_},
            {"attempts_to_delete", doomed_.size()},
            {"trouble", trouble_},
            {"upkeep_trouble", upkeep_trouble_}};
  }

  const MasterContext& context_;
  std::deque<AttemptName> doomed_;
  bool is_deleting_ = false;
  bool is_sweeping_ = false;
  std::uint64_t deleted_ = 0;
  std::uint64_t cached_bytes_ = 0;
  std::string trouble_;
  std::string upkeep_trouble_;
};

}  // namespace

StorageActor spawn_storage(const Place& place, const MasterContext& context) {
  return spawn<StorageKeeper>(place, "", &context);
}

}  // namespace drover
