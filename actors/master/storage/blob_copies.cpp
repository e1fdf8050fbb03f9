#include "actors/master/storage/blob_copies.hpp"

#include <ranges>

#include "actors/blobs/blob_store.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "messages/result.hpp"

namespace drover {

void BlobCopies::upload(const std::map<Digest, fs::path>& files) {
  const std::vector<std::pair<Digest, fs::path>> list(files.begin(), files.end());
  in_parallel(list.size(), [&](std::size_t index) {
    const auto& [digest, path] = list[index];
    std::unique_lock lock(mutex_);
    uploaded_at_[digest] = wall_clock();
    lock.unlock();
    const File file(path, O_RDONLY);
    bucket_.put(with_epoch("jars/" + digest.hex(), epoch_), {&file, 0, file.size()});
  });
}

std::set<Digest> BlobCopies::download_missing() const {
  Listing listing = list();
  const auto digests = std::views::keys(listing);
  std::set<Digest> listed(digests.begin(), digests.end());
  std::erase_if(listing, [this](const auto& entry) { return has(entry.first); });
  download(listing);
  return listed;
}

std::vector<BucketObject> BlobCopies::reconcile(const std::set<Digest>& needed) {
  const Listing listing = list();
  std::map<Digest, fs::path> unsent;
  fs::create_directories(folder_);
  for (const fs::path& file : fs::directory_iterator(folder_)) {
    if (const auto digest = Digest::from_hex(file.stem().string());
        digest && !listing.contains(*digest)) {
      unsent[*digest] = file;
    }
  }
  upload(unsent);

  Listing missing;
  std::vector<BucketObject> unused;
  for (const auto& [digest, object] : listing) {
    if (has(digest)) {
      continue;
    }
    if (needed.contains(digest)) {
      missing.emplace(digest, object);
    } else if (const std::lock_guard lock(mutex_); !uploaded_at_.contains(digest)) {
      unused.push_back(object);
    }
  }
  download(missing);
  const std::lock_guard lock(mutex_);
  std::erase_if(uploaded_at_,
                [](const auto& entry) { return entry.second + BlobStore::grace < wall_clock(); });
  // One that was missing may be a tool's listing, without which its files seemed unused.
  return missing.empty() ? unused : std::vector<BucketObject>();
}

BlobCopies::Listing BlobCopies::list() const {
  Listing listing;
  for (const BucketObject& object : bucket_.list("jars/")) {
    if (const auto digest = Digest::from_hex(fs::path(object.key).stem().string())) {
      listing.emplace(*digest, object);
    }
  }
  return listing;
}

bool BlobCopies::has(const Digest& digest) const {
  return fs::exists(folder_ / blob_file_name(digest));
}

/// The BlobStore checks each one's sum before it is used, and clears the folder of drafts.
void BlobCopies::download(const Listing& listing) const {
  const std::vector<std::pair<Digest, BucketObject>> list(listing.begin(), listing.end());
  fs::create_directories(folder_ / blob_drafts);
  in_parallel(list.size(), [&](std::size_t index) {
    const auto& [digest, object] = list[index];
    const File draft(folder_ / blob_drafts / random_hex(8), O_WRONLY | O_CREAT | O_TRUNC);
    const auto is_there = result_of([&, &key = object.key] {
      return bucket_.get(key, std::bind_front(&File::write_at, &draft));
    });
    if (is_there && is_there.value()) {
      draft.sync();
      fs::rename(draft.path(), folder_ / blob_file_name(digest));
    } else {
      fs::remove(draft.path());
      is_there.value();
    }
  });
}

}  // namespace drover
