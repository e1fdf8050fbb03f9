// The mirror actor: one Maven repository, fetched once for the whole farm.
//
// A release that it has is served without a word to upstream. What may change is fetched for every
// request, and its last copy serves only while upstream is down or busy.

#include <fmt/core.h>

#include <deque>

#include "actors/blobs/repository_path.hpp"
#include "actors/master/mirrors/download.hpp"
#include "actors/master/mirrors/mirror_actors.hpp"
#include "actors/master/mirrors/mirror_index.hpp"
#include "actors/master/mirrors/missing_files.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Need = FindFile::Need;
using Clock = std::chrono::steady_clock;

constexpr std::size_t connection_limit = 8;
/// The other connections are kept for what builds wait for.
constexpr std::size_t guess_connection_limit = 6;
constexpr std::size_t waiting_limit = 100'000;
constexpr int try_limit = 3;
constexpr Duration first_pause = 500ms;
constexpr Duration longest_pause = 30s;
/// After a failure, guesses leave upstream alone for so long.
constexpr Duration guess_pause = 2s;

struct Stock {
  std::shared_ptr<BlobStore> store;
  MirrorIndex index;
};

/// Leaves the folder with a fresh journal, and with no blob that the journal lacks.
Stock take_stock(const fs::path& folder) {
  const auto store = std::make_shared<BlobStore>(folder);
  std::set<Digest> present;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (const auto digest = Digest::from_hex(file.stem().string())) {
      present.insert(*digest);
    }
  }
  Stock stock{store,
              MirrorIndex::parse(read_file_if_exists(folder / "index").value_or(""), present)};
  store->collect(stock.index.blobs(), wall_clock() + 2 * BlobStore::grace);
  result_of([&] { replace_file(folder / "index", stock.index.rewritten()); });  // It may be full.
  return stock;
}

class Mirror : public Actor<MirrorActor> {
 public:
  static constexpr auto kind = "mirror";

  Mirror(Self self, MirrorSettings settings) : Actor(self), settings_(std::move(settings)) {
    disk_.run([folder = settings_.folder] { return take_stock(folder); },
              [this](Result<Stock> stock) {
                store_ = stock.value().store;
                index_ = std::move(stock.value().index);
                for (Waiter& waiter : std::exchange(early_, {})) {
                  find(std::move(waiter));
                }
                trim();
                every(MirrorIndex::protection, [this] { trim(); });
              });
  }

  ~Mirror() override {
    *is_abandoned_ = true;
    for (auto& [ticket, answer] : promises_) {  // CAF would leave them waiting for ever.
      answer.deliver(Result<FoundFile>(
          Error(Error::Kind::unavailable,
                fmt::format("mirror {} was changed or stopped during the build", settings_.name))));
    }
    node().blob_work.post([idle = std::move(idle_)] {});  // To close a connection may block.
  }

  Behavior behavior() override {
    return handlers([this](FindFile& request) {
      auto answer = promises_[++last_ticket_] = promise<Result<FoundFile>>();
      if (store_) {
        find({std::move(request), last_ticket_});
      } else {
        early_.push_back({std::move(request), last_ticket_});
      }
      return answer;
    });
  }

 private:
  struct Waiter {
    FindFile request;
    std::uint64_t ticket = 0;
  };
  struct Fetch {
    std::vector<Waiter> waiters;
    bool is_urgent = false;
    bool is_queued = true;
    int tries = 0;
  };

  void find(Waiter waiter) {
    const FindFile request = waiter.request;
    const bool must_ask = may_change(request.path) && request.need != Need::cached;
    const auto digest = must_ask ? std::nullopt : index_.find(request.path, now());
    if (!digest) {
      return fetch(std::move(waiter));
    }
    open(*digest, request.is_doubted, [this, waiter](const BlobRef& blob) mutable {
      if (blob) {
        ++hits_;
        tell(waiter, FoundFile{blob});
      } else {
        index_.erase(waiter.request.path);
        fetch(std::move(waiter));
      }
    });
  }

  /// `then` gets null if the blob is gone or damaged.
  void open(const Digest& digest, bool is_doubted, std::function<void(const BlobRef&)> then) {
    disk_.run(
        [store = store_, digest, is_doubted] {
          if (is_doubted) {
            store->doubt(digest);
          }
          return store->open(digest);
        },
        [then = std::move(then)](const Result<BlobRef>& blob) {
          then(blob ? blob.value() : nullptr);
        });
  }

  void fetch(Waiter waiter) {
    const auto& [path, need, since, is_doubted] = waiter.request;
    if (need == Need::cached || missing_.contains(path, since, Clock::now())) {
      tell(waiter, FoundFile{});
      return;
    }
    if (fetches_.size() >= waiting_limit && !fetches_.contains(path)) {
      tell(waiter, failure(path, "too many files wait for upstream"));
      return;
    }
    const auto [entry, is_new] = fetches_.try_emplace(path);
    if (need == Need::now && !std::exchange(entry->second.is_urgent, true)) {
      urgent_.push_back(path);
    } else if (is_new) {
      guesses_.push_back(path);
    }
    entry->second.waiters.push_back(std::move(waiter));
    start_downloads();
  }

  void start_downloads() {
    while (urgent_.empty() ? !guesses_.empty() && downloads_ < guess_connection_limit
                           : downloads_ < connection_limit) {
      std::deque<std::string>& queue = urgent_.empty() ? guesses_ : urgent_;
      const std::string path = queue.front();
      queue.pop_front();
      // A guess that became urgent is in both queues.
      const auto entry = fetches_.find(path);
      if (entry == fetches_.end() || !std::exchange(entry->second.is_queued, false)) {
        continue;
      }
      if (!entry->second.is_urgent && now() < calm_until_) {
        answer(path, failure(path, "upstream has just failed"));
      } else {
        start_download(path);
      }
    }
  }

  void start_download(const std::string& path) {
    ++downloads_;
    ++fetches_.at(path).tries;
    const auto connection = idle_.empty() ? std::make_shared<std::optional<Curl>>() : idle_.back();
    std::erase(idle_, connection);
    offload(
        node().blob_work,
        [settings = settings_, store = store_, connection, path, is_abandoned = is_abandoned_] {
          Curl& curl = *connection ? **connection : connection->emplace();
          return download({settings.url, settings.credentials(), curl, *is_abandoned}, path,
                          *store);
        },
        [this, connection, path, started = Clock::now()](const Result<Download>& result) {
          --downloads_;
          idle_.push_back(connection);
          const Download download =
              result ? result.value() : Download{.failure = result.error().what()};
          if (download.failure.empty()) {
            keep(path, download.blob, started);
          } else {
            retry_or_fail(path, download);
          }
          start_downloads();
        });
  }

  void keep(const std::string& path, const BlobRef& blob, Clock::time_point asked_at) {
    if (blob) {
      ++downloaded_files_;
      downloaded_bytes_ += blob->size;
      missing_.erase(path);
      outdated_.emplace_back(now(), index_.put(path, blob->digest, blob->size, now()));
    } else {
      missing_.add(path, asked_at);
      outdated_.emplace_back(now(), index_.erase(path));
    }
    if (path == troubled_path_ || now() > troubled_until_) {
      trouble_.clear();
    }
    answer(path, FoundFile{blob});
    trim();
  }

  void retry_or_fail(const std::string& path, const Download& download) {
    Fetch& fetch = fetches_.at(path);
    calm_until_ =
        now() + std::clamp(download.retry_after.value_or(Duration{}),
                           download.retry_after ? guess_pause : Duration{}, longest_pause);
    if (fetch.is_urgent && download.retry_after && *download.retry_after <= longest_pause &&
        fetch.tries < try_limit) {
      return after(std::max(*download.retry_after, fetch.tries * first_pause), [this, path] {
        fetches_.at(path).is_queued = true;
        urgent_.push_back(path);
        start_downloads();
      });
    }
    const Error error = failure(path, download.failure);
    if (fetch.is_urgent) {
      ++failures_;
      troubled_path_ = path;
      troubled_until_ = now() + 10min;
      report_warning("{}", trouble_ = error.what());
    }
    if (const auto last_copy = download.is_outage ? index_.find(path, now()) : std::nullopt) {
      open(*last_copy, false, [this, path, error](const BlobRef& blob) {
        answer(path, blob ? Result<FoundFile>({blob}) : error);
      });
    } else {
      answer(path, error);
    }
  }

  Error failure(const std::string& path, const std::string& why) const {
    return {Error::Kind::unavailable,
            printable(fmt::format("mirror {} cannot fetch {}: {}", settings_.name, path, why))};
  }

  void answer(const std::string& path, const Result<FoundFile>& result) {
    const auto fetch = fetches_.extract(path);
    for (const Waiter& waiter : fetch.mapped().waiters) {
      tell(waiter, result);
    }
  }

  void tell(const Waiter& waiter, const Result<FoundFile>& result) {
    promises_.extract(waiter.ticket).mapped().deliver(result);
  }

  /// Deletes what is no longer needed, and brings the journal up to date.
  void trim() {
    std::vector<Digest> unused = index_.trim_to(settings_.limit, now());
    for (; !outdated_.empty() && (outdated_.front().second.empty() ||
                                  now() - outdated_.front().first >= MirrorIndex::protection);
         outdated_.pop_front()) {
      std::ranges::copy_if(outdated_.front().second, std::back_inserter(unused),
                           [&](const Digest& digest) { return !index_.holds(digest); });
    }
    const bool is_rewritten = index_.is_journal_wasteful();
    disk_.run([store = store_, file = settings_.folder / "index", unused, is_rewritten,
               lines = is_rewritten ? index_.rewritten() : index_.take_lines()] {
      for (const Digest& digest : unused) {
        store->remove(digest);
      }
      is_rewritten ? replace_file(file, lines) : File(file, O_WRONLY | O_APPEND).write(lines);
    });
  }

  std::string doing() const override {
    return !store_            ? "reading its index"
           : fetches_.empty() ? "idle"
                              : fmt::format("fetching {} from upstream", fetches_.size());
  }

  nlohmann::json state() const override {
    return {{"name", settings_.name},
            {"files", index_.files()},
            {"bytes", index_.bytes()},
            {"limit", settings_.limit},
            {"hits", hits_},
            {"downloads", downloaded_files_},
            {"downloaded_bytes", downloaded_bytes_},
            {"failures", failures_},
            {"waiting", fetches_.size()},
            {"trouble", trouble_}};
  }

  MirrorSettings settings_;
  Worker disk_{node().blob_work, turn()};
  std::shared_ptr<BlobStore> store_;
  MirrorIndex index_;
  /// Blobs whose paths have changed. They may still be on their way to an agent.
  std::deque<std::pair<Time, std::vector<Digest>>> outdated_;
  std::map<std::uint64_t, caf::typed_response_promise<Result<FoundFile>>> promises_;
  std::uint64_t last_ticket_ = 0;
  std::vector<Waiter> early_;
  MissingFiles missing_;

  std::map<std::string, Fetch> fetches_;
  std::deque<std::string> urgent_;
  std::deque<std::string> guesses_;
  std::size_t downloads_ = 0;
  std::vector<std::shared_ptr<std::optional<Curl>>> idle_;
  std::shared_ptr<std::atomic<bool>> is_abandoned_ = std::make_shared<std::atomic<bool>>();
  Time calm_until_;

  /// The latest failure. It stands until that file is fetched, or ten minutes on any other is.
  std::string trouble_;
  std::string troubled_path_;
  Time troubled_until_;
  std::uint64_t hits_ = 0;
  std::uint64_t downloaded_files_ = 0;
  std::uint64_t downloaded_bytes_ = 0;
  std::uint64_t failures_ = 0;
};

}  // namespace

MirrorActor spawn_mirror(const Place& place, const MirrorSettings& settings) {
  return spawn<Mirror>(place, settings.name, settings);
}

}  // namespace drover
