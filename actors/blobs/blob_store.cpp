#include "actors/blobs/blob_store.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "actors/platform/diagnostics.hpp"
#include "messages/result.hpp"

namespace drover {

std::string blob_file_name(const Digest& digest) { return digest.hex() + ".jar"; }

BlobStore::BlobStore(fs::path folder, Replicate replicate)
    : folder_(std::move(folder)), replicate_(std::move(replicate)) {
  remove_tree(folder_ / blob_drafts);
  create_folder_durably(folder_ / blob_drafts);
}

bool BlobStore::has(const Digest& digest, std::uint64_t size) {
  if (const std::lock_guard lock(mutex_); stamp_of(digest)) {
    asked_at_[digest] = wall_clock();
  }
  const BlobRef blob = verify(digest);
  return blob && blob->size == size;
}

BlobRef BlobStore::open(const Digest& digest) {
  if (BlobRef blob = verify(digest)) {
    return blob;
  }
  throw Error(Error::Kind::not_found,
              "the master doesn't have it, or its copy was damaged; add the job or the tool again");
}

void BlobStore::doubt(const Digest& digest) {
  const std::lock_guard lock(mutex_);
  verified_.erase(digest);
}

void BlobStore::remove(const Digest& digest) {
  const std::lock_guard lock(mutex_);
  erase(digest);
}

std::size_t BlobStore::collect(const std::set<Digest>& needed, Timestamp now) {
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
      erase(*digest);
      ++count;
    }
  }
  return count;
}

void BlobStore::sync() const { sync_file_system(folder_); }

void BlobStore::replicate(const std::map<Digest, fs::path>& drafts) const {
  if (replicate_) {
    replicate_(drafts);
  }
}

std::optional<BlobStore::Stamp> BlobStore::stamp_of(const Digest& digest) const {
  struct stat status {};
  if (::stat(path_of(digest).c_str(), &status) != 0) {
    return std::nullopt;
  }
  const auto since_epoch = std::chrono::seconds(status.st_mtim.tv_sec) +
                           std::chrono::nanoseconds(status.st_mtim.tv_nsec);
  return Stamp{static_cast<std::uint64_t>(status.st_size), decltype(Stamp::modified)(since_epoch)};
}

BlobRef BlobStore::verify(const Digest& digest) {
  std::unique_lock lock(mutex_);
  hashed_.wait(lock, [&] { return !hashing_.contains(digest); });
  const auto stamp = stamp_of(digest);
  if (!stamp) {
    return nullptr;
  }
  if (const auto known = verified_.find(digest);
      known != verified_.end() && known->second.stamp == *stamp) {
    return known->second.blob;
  }

  hashing_.insert(digest);
  lock.unlock();
  const auto is_sound = result_of([&] {
    const auto file = File::open_if_exists(path_of(digest));
    return file && sha256_of(*file) == digest.bytes;
  });
  lock.lock();
  hashing_.erase(digest);
  hashed_.notify_all();

  if (is_sound.value()) {
    return vouch_for(digest, *stamp);
  }
  if (stamp_of(digest) == stamp) {  // Or else an upload has replaced it meanwhile.
    report_warning("{} is damaged, and has been deleted; add the jobs or tools that need it again",
                   path_of(digest).string());
    erase(digest);
  }
  return nullptr;
}

BlobRef BlobStore::adopt(const Digest& digest, const fs::path& draft) {
  const std::lock_guard lock(mutex_);
  fs::rename(draft, path_of(digest));
  return vouch_for(digest, stamp_of(digest).value());
}

BlobRef BlobStore::vouch_for(const Digest& digest, const Stamp& stamp) {
  auto blob = std::make_shared<const Blob>(Blob{digest, stamp.size, path_of(digest).string()});
  verified_[digest] = {stamp, blob};
  return blob;
}

void BlobStore::erase(const Digest& digest) {
  fs::remove(path_of(digest));
  verified_.erase(digest);
  asked_at_.erase(digest);
}

BlobDraft::BlobDraft(BlobStore& store)
    : store_(store),
      file_(store.folder_ / blob_drafts / random_hex(8), O_RDWR | O_CREAT | O_EXCL) {}

BlobDraft::~BlobDraft() {
  boost::system::error_code kept;
  fs::remove(file_.path(), kept);
}

void BlobDraft::append(std::string_view bytes) {
  size_ += bytes.size();
  if (size_ > blob_size_limit) {
    throw Error(Error::Kind::too_large, "a jar, or any other file, may be at most 2 GiB");
  }
  hash_.add(bytes);
  file_.write(bytes);
}

Digest BlobDraft::digest(const std::optional<Digest>& expected) {
  if (!digest_) {
    digest_ = Digest{hash_.finish()};
  }
  if (expected && digest_ != expected) {
    throw Error(Error::Kind::invalid, "the uploaded bytes don't have the SHA-256 sum " +
                                          expected->hex() +
                                          "; if the file changed meanwhile, add it again");
  }
  return *digest_;
}

BlobRef BlobDraft::keep(const std::optional<Digest>& expected) {
  return store_.adopt(digest(expected), file_.path());
}

BlobRef BlobDraft::keep_durably(const Digest& expected) {
  store_.replicate({{digest(expected), file_.path()}});
  file_.sync();
  BlobRef blob = keep(expected);
  sync_folder(store_.folder_);
  return blob;
}

}  // namespace drover
