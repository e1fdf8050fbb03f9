#include "actors/classes/jar_store.hpp"

#include <sys/stat.h>

#include "actors/classes/jar_analysis.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto uploads = "uploads";
/// Each analysis holds a descriptor, and memory in proportion to its entries.
constexpr std::size_t recent_jar_limit = 256;
constexpr std::size_t recent_entry_limit = 150'000;

}  // namespace

class JarStore::Upload final : public JarUpload {
 public:
  Upload(JarStore& store, const Digest& digest)
      : store_(store),
        digest_(digest),
        draft_(store.folder_ / uploads / random_hex(8), O_WRONLY | O_CREAT | O_EXCL) {}

  ~Upload() override {
    boost::system::error_code ignored;
    fs::remove(draft_.path(), ignored);
  }

  void append(std::string_view bytes) override {
    size_ += bytes.size();
    if (size_ > jar_size_limit) {
      throw Error(Error::Kind::too_large, "a jar may be at most 2 GiB");
    }
    hash_.add(bytes);
    draft_.write(bytes);
  }

  void commit() override {
    if (hash_.finish() != digest_.bytes) {
      throw Error(Error::Kind::invalid, "the uploaded bytes don't have the SHA-256 sum " +
                                            digest_.hex() +
                                            "; if the jar changed meanwhile, add the job again");
    }
    draft_.sync();
    store_.adopt(digest_, draft_.path());
    sync_folder(store_.folder_);
  }

 private:
  JarStore& store_;
  Digest digest_;
  File draft_;
  Sha256 hash_;
  std::uint64_t size_ = 0;
};

JarStore::JarStore(fs::path folder) : folder_(std::move(folder)), profiles_(folder_ / "profiles") {
  remove_tree(folder_ / uploads);
  create_folder_durably(folder_ / uploads);
}

bool JarStore::has(const Digest& digest, std::uint64_t size) {
  if (const std::lock_guard lock(mutex_); stamp_of(digest)) {
    asked_at_[digest] = wall_clock();
  }
  const auto stamp = verify(digest);
  return stamp && stamp->size == size;
}

std::unique_ptr<JarUpload> JarStore::begin_upload(const Digest& digest) {
  return std::make_unique<Upload>(*this, digest);
}

std::shared_ptr<const JarAnalysis> JarStore::analysis_of(const Digest& digest) {
  if (!verify(digest)) {
    throw Error(Error::Kind::not_found,
                "the master doesn't have it, or its copy was damaged; add the job again");
  }
  const std::lock_guard lock(mutex_);
  auto analysis = analyses_[digest].lock();
  if (!analysis) {
    std::erase_if(analyses_, [](const auto& entry) { return entry.second.expired(); });
    analysis = std::make_shared<const JarAnalysis>(digest, File(path_of(digest), O_RDONLY));
    analyses_[digest] = analysis;
    ++analyses_made_;
  }
  keep_recent(analysis);
  return analysis;
}

void JarStore::doubt(const Digest& digest) {
  const std::lock_guard lock(mutex_);
  verified_.erase(digest);
}

std::size_t JarStore::collect(const std::set<Digest>& needed, Timestamp now) {
  std::size_t count = 0;
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    const auto digest = Digest::from_hex(path.stem().string());
    if (!digest || needed.contains(*digest)) {
      continue;
    }
    // A job that was added after `needed` was read has asked about its jars.
    const std::lock_guard lock(mutex_);
    const auto stamp = stamp_of(*digest);
    if (stamp && stamp->modified + grace < now && asked_at_[*digest] + grace < now) {
      fs::remove(path_of(*digest));
      forget(*digest);
      ++count;
    }
  }
  return count;
}

std::optional<JarStore::Stamp> JarStore::stamp_of(const Digest& digest) const {
  struct stat status {};
  if (::stat(path_of(digest).c_str(), &status) != 0) {
    return std::nullopt;
  }
  const auto since_epoch = std::chrono::seconds(status.st_mtim.tv_sec) +
                           std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return Stamp{static_cast<std::uint64_t>(status.st_size), decltype(Stamp::modified)(since_epoch)};
}

std::optional<JarStore::Stamp> JarStore::verify(const Digest& digest) {
  std::optional<Stamp> stamp;
  const auto is_settled = [&] {
    const std::lock_guard lock(mutex_);
    stamp = stamp_of(digest);
    return !stamp || (verified_.contains(digest) && verified_.at(digest) == stamp);
  };
  if (is_settled()) {
    return stamp;
  }
  const std::lock_guard turn(verifying_);
  if (is_settled() || !stamp) {
    return stamp;
  }
  const auto file = File::open_if_exists(path_of(digest));
  const bool is_sound = file && sha256_of(*file) == digest.bytes;

  const std::lock_guard lock(mutex_);
  if (is_sound) {
    return verified_[digest] = *stamp;
  }
  if (stamp_of(digest) == stamp) {  // Or else an upload has replaced it meanwhile.
    report_warning("the jar {} is damaged, and has been deleted; add its jobs again",
                   path_of(digest).string());
    fs::remove(path_of(digest));
    forget(digest);
  }
  return std::nullopt;
}

void JarStore::adopt(const Digest& digest, const fs::path& draft) {
  const std::lock_guard lock(mutex_);
  fs::rename(draft, path_of(digest));
  forget(digest);
  if (const auto stamp = stamp_of(digest)) {
    verified_[digest] = *stamp;
  }
}

void JarStore::forget(const Digest& digest) {
  verified_.erase(digest);
  asked_at_.erase(digest);
  analyses_.erase(digest);
  recent_.remove_if([&](const auto& kept) { return kept->digest() == digest; });
}

void JarStore::keep_recent(const std::shared_ptr<const JarAnalysis>& analysis) {
  recent_.remove(analysis);
  recent_.push_front(analysis);
  std::size_t jars = 0;
  std::size_t entries = 0;
  recent_.remove_if([&](const auto& kept) {
    entries += kept->entry_count();
    return ++jars > recent_jar_limit || entries > recent_entry_limit;
  });
}

fs::path JarStore::path_of(const Digest& digest) const { return folder_ / (digest.hex() + ".jar"); }

}  // namespace drover
