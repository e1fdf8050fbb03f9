#include "actors/prefetch/jvm/jar_analyses.hpp"

#include "actors/prefetch/jvm/jar_analysis.hpp"

namespace drover {

/// Each analysis holds a descriptor, and memory in proportion to its entries.
constexpr std::size_t recent_jar_limit = 256;
constexpr std::size_t recent_entry_limit = 150'000;

AnalysisRef JarAnalyses::of(const Digest& digest) {
  const BlobRef blob = store_.open(digest);
  const std::lock_guard lock(mutex_);
  AnalysisRef analysis = analyses_[digest].lock();
  if (!analysis || analysis->blob() != blob) {
    recent_.remove(analysis);
    std::erase_if(analyses_, [](const auto& entry) { return entry.second.expired(); });
    analyses_[digest] = analysis = std::make_shared<const JarAnalysis>(blob);
    ++made_;
  }
  keep_recent(analysis);
  return analysis;
}

void JarAnalyses::keep_recent(const AnalysisRef& analysis) {
  recent_.remove(analysis);
  recent_.push_front(analysis);
  std::size_t jars = 0;
  std::size_t entries = 0;
  recent_.remove_if([&](const auto& kept) {
    entries += kept->entry_count();
    return ++jars > recent_jar_limit || entries > recent_entry_limit;
  });
}

}  // namespace drover
