// The master's jars, by digest. Thread-safe; every call may block.
//
// A jar's sum is checked before its first use after a restart, and again if its file has changed
// or an agent has dropped its copy. A damaged jar is deleted, so that the next upload replaces it.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string_view>

#include "actors/classes/profile_store.hpp"
#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

constexpr std::uint64_t jar_size_limit = 2 * gibibyte;

class JarAnalysis;

/// A jar on its way in. It leaves nothing behind unless it is committed.
class JarUpload {
 public:
  virtual ~JarUpload() = default;
  virtual void append(std::string_view bytes) = 0;
  /// Verifies the digest and makes the jar durable. Throws Error if it doesn't match.
  virtual void commit() = 0;
};

class JarStore {
 public:
  /// How long a jar waits for its job, after it was uploaded or asked about.
  static constexpr std::chrono::hours grace{1};

  explicit JarStore(fs::path folder);

  /// Whether it holds a sound jar with this digest and size. If so, the jar's grace begins anew.
  bool has(const Digest& digest, std::uint64_t size);
  std::unique_ptr<JarUpload> begin_upload(const Digest& digest);

  /// The one analysis of a jar that all agents share. Throws Error if the jar is missing.
  std::shared_ptr<const JarAnalysis> analysis_of(const Digest& digest);
  std::uint64_t analyses_made() const { return analyses_made_; }

  /// Has the jar's sum checked before its next use.
  void doubt(const Digest& digest);
  /// Deletes the jars that are not `needed` and are past their grace, and returns their number.
  std::size_t collect(const std::set<Digest>& needed, Timestamp now = wall_clock());

  ProfileStore& profiles() { return profiles_; }

  /// What has been sent to all agents together, and not yet been stored by them.
  std::atomic<std::uint64_t>& bytes_in_flight() { return bytes_in_flight_; }

 private:
  class Upload;

  /// What changes when a file does.
  struct Stamp {
    std::uint64_t size = 0;
    std::chrono::sys_time<std::chrono::nanoseconds> modified;

    bool operator==(const Stamp&) const = default;
  };

  fs::path path_of(const Digest& digest) const;
  std::optional<Stamp> stamp_of(const Digest& digest) const;
  /// Nothing if the jar is missing, or was damaged.
  std::optional<Stamp> verify(const Digest& digest);
  void adopt(const Digest& digest, const fs::path& draft);
  // These two need `mutex_`.
  void forget(const Digest& digest);
  void keep_recent(const std::shared_ptr<const JarAnalysis>& analysis);

  fs::path folder_;
  ProfileStore profiles_;
  std::mutex verifying_;  ///< Held while a sum is checked, so that it is done once. Taken first.
  std::mutex mutex_;
  std::map<Digest, Stamp> verified_;
  std::map<Digest, Timestamp> asked_at_;
  std::map<Digest, std::weak_ptr<const JarAnalysis>> analyses_;
  std::list<std::shared_ptr<const JarAnalysis>> recent_;  ///< Kept alive between builds.
  std::atomic<std::uint64_t> analyses_made_ = 0;
  std::atomic<std::uint64_t> bytes_in_flight_ = 0;
};

}  // namespace drover
