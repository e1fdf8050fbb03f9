// The one analysis of each jar that all agents share. Thread-safe; of() may block.
#pragma once

#include <atomic>
#include <list>

#include "actors/blobs/blob_store.hpp"

namespace drover {

class JarAnalysis;
using AnalysisRef = std::shared_ptr<const JarAnalysis>;

class JarAnalyses {
 public:
  explicit JarAnalyses(BlobStore& store) : store_(store) {}

  /// Throws Error if the jar is missing.
  AnalysisRef of(const Digest& digest);
  std::uint64_t made() const { return made_; }

 private:
  void keep_recent(const AnalysisRef& analysis);

  BlobStore& store_;
  std::mutex mutex_;
  std::map<Digest, std::weak_ptr<const JarAnalysis>> analyses_;
  std::list<AnalysisRef> recent_;  ///< Kept alive between builds.
  std::atomic<std::uint64_t> made_ = 0;
};

}  // namespace drover
