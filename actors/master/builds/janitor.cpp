// The janitor actor: retention, and the last syncs of logs, in the background. It deletes files
// before their records, so that it frees a full disk, and a crash between the two leaves nothing
// that isn't found again.

#include "actors/master/backup/home_state.hpp"
#include "actors/master/builds/tails.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/storage/storage_actor.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/prefetch/library.hpp"
#include "actors/streams/writer/log_store.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration sweep_interval = 2s;
/// Finding the blobs that are needed means reading every definition.
constexpr Duration blob_interval = 5min;
/// Seldom enough that its syncs hardly delay a commit.
constexpr Duration settling_interval = 10s;
constexpr std::size_t batch_size = 1000;

struct Litter {
  std::vector<ExpiredBuild> builds;  ///< Their files are gone.
  bool has_definitions = false;
  std::string trouble;         ///< Why the files of some others are not.
  std::shared_ptr<File> lock;  ///< Keeps a backup waiting until their records are gone too.
};

/// Null while a backup, or another of the janitor's tasks, has it.
std::shared_ptr<File> lock_history(const MasterContext& context) {
  const auto lock = std::make_shared<File>(history_lock(context.settings.home));
  return lock->try_lock() ? lock : nullptr;
}

Litter delete_files(const MasterContext& context) {
  const auto lock = lock_history(context);
  if (!lock) {
    return {};
  }
  const auto expired = context.database.read(
      store::ExpiredBuilds{context.settings.history_limit, wall_clock(), batch_size});
  Litter litter{.has_definitions = context.database.read(store::HasUnusedDefinitions{}),
                .lock = lock};
  std::set<fs::path> folders;
  for (const ExpiredBuild& build : expired) {
    if (const auto removed = result_of([&] {
          std::ranges::for_each(build.files, std::bind_front(&LogStore::remove, context.logs));
        })) {
      litter.builds.push_back(build);
      folders.insert(context.logs->file_of({build.name.job}).parent_path());
    } else {
      litter.trouble = removed.error().what();
    }
  }
  for (const fs::path& folder : folders) {
    if (fs::exists(folder)) {
      sync_folder(folder);  // Or a power cut could bring back files that have no record.
    }
  }
  return litter;
}

class Janitor : public StoreClient<AnyActor> {
 public:
  static constexpr auto kind = "janitor";

  Janitor(Self self, Core core) : StoreClient(self), core_(std::move(core)) {
    rest();
    after(sweep_interval, [this] { collect_blobs(); });
    after(settling_interval, [this] { settle_logs(); });
  }

  Behavior behavior() override { return handlers(); }

 private:
  void sweep() {
    is_sweeping_ = true;
    offload(
        node().syncs, [context = core_.context] { return delete_files(*context); },
        [this](const Result<Litter>& litter) {
          if (!litter) {
            rest(litter.error().what());
          } else if (litter.value().builds.empty() && !litter.value().has_definitions) {
            rest(litter.value().trouble);
          } else {
            delete_records(litter.value());
          }
        });
  }

  void delete_records(const Litter& litter) {
    commit(core_.store, store::DeleteBuilds{litter.builds},
           [this, litter](const Result<Done>& done) {
             if (done) {
               deleted_ += litter.builds.size();
               send(find_actor<StorageActor>("storage"), DeleteStreams{litter.builds});
             }
             if (done && litter.builds.size() == batch_size) {
               after(Duration{}, [this] { sweep(); });  // Once the lock is let go.
             } else {
               rest(done ? litter.trouble : done.error().what());
             }
           });
  }

  void collect_blobs() {
    offload(
        node().blob_work,
        [context = core_.context] {
          BlobStore& store = context->library->blobs;
          const auto lock = lock_history(*context);
          return lock ? std::optional(store.collect(
                            context->database.read(store::NeededBlobs{store.folder()})))
                      : std::nullopt;
        },
        [this](const Result<std::optional<std::size_t>>& count) {
          if (count) {
            deleted_blobs_ += count.value().value_or(0);
          } else {
            report_warning("cannot delete unused jars and tools: {}", count.error().what());
          }
          after(count && !count.value() ? sweep_interval / 4 : blob_interval,
                [this] { collect_blobs(); });
        });
  }

  void settle_logs() {
    offload(
        node().syncs,
        [context = core_.context] {
          const auto lock = lock_history(*context);
          if (lock) {
            settle_tails(context->database, *context->logs);
          }
          return lock != nullptr;
        },
        [this](const Result<bool>& had_turn) {
          if (!had_turn) {
            report_warning("cannot sync finished logs, so the store keeps their ends: {}",
                           had_turn.error().what());
          }
          after(had_turn && !had_turn.value() ? sweep_interval / 3 : settling_interval,
                [this] { settle_logs(); });
        });
  }

  void rest(const std::string& trouble = "") {
    if (std::exchange(trouble_, trouble) != trouble && !trouble.empty()) {
      report_warning("cannot delete old builds: {}", trouble);
    }
    is_sweeping_ = false;
    after(sweep_interval, [this] { sweep(); });
  }

  std::string doing() const override { return is_sweeping_ ? "deleting old builds" : "idle"; }

  nlohmann::json state() const override {
    return {{"deleted_builds", deleted_},
            {"deleted_jars", deleted_blobs_},
            {"history_limit", core_.context->settings.history_limit},
            {"trouble", trouble_}};
  }

  Core core_;
  bool is_sweeping_ = false;
  std::uint64_t deleted_ = 0;
  std::uint64_t deleted_blobs_ = 0;
  std::string trouble_;
};

}  // namespace

AnyActor spawn_janitor(const Place& place, const Core& core) {
  return spawn<Janitor>(place, "", core);
}

}  // namespace drover
