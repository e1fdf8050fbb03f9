// The master's jars, by digest. Thread-safe; every call may block.
#pragma once

#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string_view>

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
  explicit JarStore(fs::path folder);

  /// Whether it holds a jar with this digest and size.
  bool has(const Digest& digest, std::uint64_t size) const;
  std::unique_ptr<JarUpload> begin_upload(const Digest& digest);

  /// The one analysis of a jar that all agents share. Throws Error if the jar is missing.
  std::shared_ptr<const JarAnalysis> analysis_of(const Digest& digest);
  std::uint64_t analyses_made() const { return analyses_made_; }

  /// What has been sent to all agents together, and not yet been stored by them.
  std::atomic<std::uint64_t>& bytes_in_flight() { return bytes_in_flight_; }

 private:
  fs::path path_of(const Digest& digest) const;
  void keep_recent(const std::shared_ptr<const JarAnalysis>& analysis);

  fs::path folder_;
  std::mutex mutex_;
  std::map<Digest, std::weak_ptr<const JarAnalysis>> analyses_;
  std::list<std::shared_ptr<const JarAnalysis>> recent_;  ///< Kept alive between builds.
  std::atomic<std::uint64_t> analyses_made_ = 0;
  std::atomic<std::uint64_t> bytes_in_flight_ = 0;
};

}  // namespace drover
