#include "actors/master/storage/storage.hpp"

#include "actors/master/storage/label.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "actors/platform/pool.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t stream_limit = 20'000;
/// A reader has this long to open a file that it has fetched.
constexpr std::chrono::seconds shortest_stay{10};

}  // namespace

class Storage::Stream final : public RemoteStream {
 public:
  Stream(Storage& storage, const fs::path& file)
      : storage_(storage), objects_(storage.bucket, file, storage.epoch_) {}

  void fetch() override {
    if (is_whole()) {
      return;
    }
    const Pool::LongWait waiting;  // Readers call from threads that many share.
    if (const std::lock_guard lock(download_mutex_); !is_whole()) {
      download(StreamObjects::For::reader);
    }
  }

  void begin() override {
    const std::lock_guard lock(download_mutex_);
    is_here_ = true;
  }

  void catch_up() override {
    const std::lock_guard lock(download_mutex_);
    download(StreamObjects::For::writer);
  }

  void upload(ByteOffset from, ByteOffset to) override {
    storage_.require();
    objects_.upload(from, to);
  }

  void upload_summary() override {
    storage_.require();
    objects_.upload_summary();
  }

  std::uint64_t measure() const {
    std::uint64_t sum = 0;
    for (const fs::path& file : objects_.files().all()) {
      boost::system::error_code missing;
      const std::uint64_t size = fs::file_size(file, missing);
      sum += missing ? 0 : size;
    }
    return sum;
  }

  void remove_files() const {
    for (const fs::path& file : objects_.files().all()) {
      fs::remove(file);
    }
  }

 private:
  /// Someone may have emptied the cache by hand.
  bool is_whole() const { return is_here_ && (is_empty_ || fs::exists(objects_.files().bytes)); }

  void download(StreamObjects::For whom) {
    storage_.require();
    is_here_ = false;
    objects_.download(objects_.list(), whom);
    is_empty_ = !fs::exists(objects_.files().bytes);
    is_here_ = true;
  }

  Storage& storage_;
  StreamObjects objects_;
  std::mutex download_mutex_;
  std::atomic<bool> is_here_ = false;
  std::atomic<bool> is_empty_ = false;
};

Storage::Storage(const std::string& url, Epoch epoch, const fs::path& home)
    : bucket(url), blobs(bucket, home / "jars", epoch), label_(home), epoch_(epoch) {}

std::shared_ptr<RemoteStream> Storage::hold(const fs::path& file) {
  const std::lock_guard lock(mutex_);
  Cached& cached = streams_[file.string()];
  if (!cached.stream) {
    cached.stream = std::make_shared<Stream>(*this, file);
  }
  cached.used_at = Clock::now();
  return cached.stream;
}

std::uint64_t Storage::trim_cache(std::uint64_t limit) {
  const std::lock_guard trimming(trim_mutex_);
  const auto now = Clock::now();
  const auto last_time = std::exchange(trimmed_at_, now);
  std::vector<std::pair<Clock::time_point, Streams::iterator>> by_use;
  std::unique_lock lock(mutex_);
  for (auto entry = streams_.begin(); entry != streams_.end(); ++entry) {
    entry->second.used_at = entry->second.is_held() ? now : entry->second.used_at;
    by_use.emplace_back(entry->second.used_at, entry);
  }
  lock.unlock();
  std::uint64_t total = 0;
  for (const auto& [used_at, entry] : by_use) {
    Cached& cached = entry->second;
    total += cached.bytes = used_at >= last_time ? cached.stream->measure() : cached.bytes;
  }
  std::ranges::sort(by_use, {}, [](const auto& use) { return use.first; });
  for (const auto& [used_at, entry] : by_use) {
    const std::lock_guard removing(mutex_);
    const Cached& cached = entry->second;
    if ((total > limit || streams_.size() > stream_limit) && cached.used_at + shortest_stay < now) {
      cached.stream->remove_files();
      total -= cached.bytes;
      streams_.erase(entry);
    }
  }
  return total;
}

void Storage::probe() {
  const auto checked = result_of([this] { label_.check(bucket); });
  const std::lock_guard lock(trouble_mutex_);
  trouble_ = checked ? "" : checked.error().what();
  checked.value();
}

std::string Storage::trouble() const {
  const std::lock_guard lock(trouble_mutex_);
  return trouble_;
}

void Storage::require() const {
  if (const std::string why = trouble(); !why.empty()) {
    throw Error(Error::Kind::unavailable, why, Error::Source::bucket);
  }
}

void Storage::remove(const std::vector<BucketObject>& objects) {
  in_parallel(objects.size(), [&](std::size_t index) {
    if (const auto epoch = epoch_in(objects[index].key); epoch && *epoch <= epoch_) {
      bucket.remove(objects[index].key);
    }
  });
}

}  // namespace drover
