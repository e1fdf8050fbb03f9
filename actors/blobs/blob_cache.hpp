// The blobs on an agent, and the attempts that hold them. It stores what prefetch sends, verifies
// each blob before it counts as whole, and tells prefetch about whatever it drops.
//
// It never blocks. What it knows changes first, and the files follow in the same order on `disk`.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "actors/blobs/cached_blob.hpp"
#include "actors/blobs/usage.hpp"
#include "actors/node/worker.hpp"

namespace drover {

class BlobCache {
 public:
  struct Entry {
    enum class Check : std::uint8_t { due, under_way, passed };

    CachedBlob files;
    RangeSet present;
    Usage::Clock::time_point last_use = Usage::Clock::now();
    /// Changes when the files are dropped, so that work on the old ones counts for nothing.
    std::uint64_t generation = 0;
    bool has_files = false;
    Check check = Check::due;
    std::optional<std::vector<ByteRange>> outline;
    std::string failure;  ///< Why it won't arrive, until an attempt tries again.
    bool fetched_again = false;
    std::uint32_t holders = 0;
    std::uint64_t unreported_bytes = 0;  ///< Fetched, and not yet put down to an attempt.

    bool is_complete() const { return present.covers({0, files.size()}); }
    bool is_verified() const { return check == Check::passed; }
    bool has_outline() const;
    bool can_be_evicted() const { return has_files && holders == 0 && check != Check::under_way; }
  };
  struct Wanted {
    Digest digest;
    std::uint64_t size = 0;
  };
  struct Outlets {
    std::function<void(FromCache)> send;
    /// Bytes have been stored. `was_requested` if a request made them come.
    std::function<void(bool was_requested)> grew;
    /// A blob has been verified, dropped or given up on.
    std::function<void(const Digest&)> settled;
    Worker& disk;
    Worker& hasher;
  };
  struct Counts {
    std::uint64_t hits = 0;  ///< Blobs that were whole when an attempt needed them.
    std::uint64_t misses = 0;
    std::uint64_t refetches = 0;  ///< Misses of blobs that had been evicted for want of room.
    std::uint64_t bytes_fetched = 0;
  };

  BlobCache(fs::path folder, Outlets outlets)
      : folder_(std::move(folder)), outlets_(std::move(outlets)) {}
  /// Takes up what the folder holds. Nothing else may be called before `then` has been.
  void load(std::function<void()> then);
  CacheHolds holdings() const;

  /// Each is checked or tried anew, and `settled` is called for it on a later turn.
  void hold(AttemptId attempt, const std::vector<Wanted>& blobs);
  void release(AttemptId attempt);
  /// What has crossed the link for the blob since the last call.
  std::uint64_t take_bytes(const Digest& digest);
  void evict(const Digest& digest, bool for_want_of_room);

  /// Takes over a file of this machine's, or deletes it.
  void adopt(const fs::path& file, const std::function<void()>& then);

  void receive(const JarOutline& message);
  void receive(BlobBytes message);
  void receive(const BlobUnavailable& message);

  const Entry& at(const Digest& digest) const { return entries_.at(digest); }
  const std::map<Digest, Entry>& entries() const { return entries_; }
  const fs::path& folder() const { return folder_; }
  std::uint64_t bytes() const { return bytes_; }
  const Counts& counts() const { return counts_; }

 private:
  /// Names an entry for work that ends later.
  struct Ticket {
    Digest digest;
    std::uint64_t generation = 0;
    CachedBlob files;
  };

  Entry& find_or_add(const Digest& digest, std::uint64_t size);
  Ticket ticket_for(const Digest& digest) const;
  /// Null if the files have been dropped since.
  Entry* entry_of(const Ticket& ticket);
  void note_stored(const Ticket& ticket, const std::vector<ByteRange>& ranges,
                   const Result<Done>& outcome);
  void check_untouched(std::vector<Ticket> tickets);
  void verify_if_complete(const Digest& digest);
  void conclude(const Ticket& ticket, const Result<bool>& is_sound);
  void drop(const Digest& digest);
  void fail(const Digest& digest, const std::string& why);

  fs::path folder_;
  Outlets outlets_;
  std::map<Digest, Entry> entries_;
  std::map<AttemptId, std::set<Digest>> held_;
  std::set<Digest> evicted_;
  std::uint64_t bytes_ = 0;
  std::uint64_t last_generation_ = 0;
  Counts counts_;
};

}  // namespace drover
