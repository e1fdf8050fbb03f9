// Blobs on the master's disk, by digest. Thread-safe; every call may block, but one blob's hashing
// holds up only those who want that blob.
//
// Each is a file named DIGEST.jar, whatever it holds. Its sum is checked before its first use after
// a restart, and again if its file has changed or an agent has dropped its copy. A damaged blob is
// deleted, so that the next upload replaces it.
#pragma once

#include <condition_variable>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "actors/platform/hash.hpp"
#include "messages/blob.hpp"

namespace drover {

constexpr std::uint64_t blob_size_limit = 2 * gibibyte;

/// Within a store's folder. It is emptied at every start.
constexpr auto blob_drafts = "uploads";

/// The name of a blob's file in a store's folder.
std::string blob_file_name(const Digest& digest);

class BlobStore {
 public:
  /// How long a blob waits for its job or its tool, after it was uploaded or asked about.
  static constexpr std::chrono::hours grace{1};

  /// Makes new blobs durable somewhere else too, or throws.
  using Replicate = std::function<void(const std::map<Digest, fs::path>&)>;

  explicit BlobStore(fs::path folder, Replicate replicate = {});

  /// Whether it holds a sound blob with this digest and size. If so, its grace begins anew.
  bool has(const Digest& digest, std::uint64_t size);
  /// The same object for as long as the file is unchanged. Throws Error if it is missing.
  BlobRef open(const Digest& digest);
  /// Has the blob's sum checked before its next use.
  void doubt(const Digest& digest);

  void remove(const Digest& digest);
  /// Deletes the blobs that are not `needed` and are past their grace, and returns their number.
  std::size_t collect(const std::set<Digest>& needed, Timestamp now = wall_clock());
  /// Makes all blobs and drafts durable, with one sync.
  void sync() const;

  /// For drafts, before they are kept durably.
  void replicate(const std::map<Digest, fs::path>& drafts) const;

  const fs::path& folder() const { return folder_; }

 private:
  friend class BlobDraft;

  /// What changes when a file does.
  struct Stamp {
    std::uint64_t size = 0;
    std::chrono::sys_time<std::chrono::nanoseconds> modified;

    bool operator==(const Stamp&) const = default;
  };
  struct Verified {
    Stamp stamp;
    BlobRef blob;
  };

  fs::path path_of(const Digest& digest) const { return folder_ / blob_file_name(digest); }
  std::optional<Stamp> stamp_of(const Digest& digest) const;
  /// Null if the blob is missing, or was damaged.
  BlobRef verify(const Digest& digest);
  BlobRef adopt(const Digest& digest, const fs::path& draft);
  // These two need `mutex_`.
  BlobRef vouch_for(const Digest& digest, const Stamp& stamp);
  void erase(const Digest& digest);

  fs::path folder_;
  Replicate replicate_;
  std::mutex mutex_;
  std::set<Digest> hashing_;
  std::condition_variable hashed_;
  std::map<Digest, Verified> verified_;
  std::map<Digest, Timestamp> asked_at_;
};

/// A blob on its way in. It leaves nothing behind unless it is kept.
class BlobDraft {
 public:
  explicit BlobDraft(BlobStore& store);
  BlobDraft(const BlobDraft&) = delete;
  BlobDraft& operator=(const BlobDraft&) = delete;
  ~BlobDraft();

  void append(std::string_view bytes);
  const File& file() const { return file_; }

  /// Of the whole blob. Throws as keep() does.
  Digest digest(const std::optional<Digest>& expected);
  /// Throws Error if a digest is `expected`, and the bytes have another.
  BlobRef keep(const std::optional<Digest>& expected = {});
  BlobRef keep_durably(const Digest& expected);

 private:
  BlobStore& store_;
  File file_;
  Sha256 hash_;
  std::optional<Digest> digest_;
  std::uint64_t size_ = 0;
};

}  // namespace drover
