// What the master knows about one jar, for all agents. Thread-safe. Entries are parsed when they
// first matter, and only once. A file that is no readable zip has no entries and is served whole.
#pragma once

#include <mutex>
#include <unordered_map>
#include <vector>

#include "actors/jars/zip_index.hpp"
#include "actors/prefetch/jvm/profile_store.hpp"
#include "messages/blob.hpp"
#include "messages/blob_traffic.hpp"

namespace drover {

class JarAnalysis {
 public:
  struct Entry {
    ZipExtent extent;
    EntryHash name = 0;  ///< A multi-release twin has the name of its original.
    bool is_class = false;
    bool is_registry = false;  ///< A small file in META-INF, which libraries find by its name.

    ByteRange range() const { return {extent.begin, extent.end}; }
  };
  struct Links {
    std::vector<EntryHash> supertypes;
    std::vector<EntryHash> others;
  };

  explicit JarAnalysis(BlobRef blob);

  const BlobRef& blob() const { return blob_; }
  const Digest& digest() const { return blob_->digest; }
  std::uint64_t size() const { return blob_->size; }

  /// What a JVM reads to open the jar: its start, its directory, its manifest and its signatures.
  const std::vector<ByteRange>& outline() const { return outline_; }

  std::size_t entry_count() const { return entries_.size(); }
  const Entry& entry(std::size_t index) const { return entries_[index]; }
  std::optional<std::size_t> entry_at(std::uint64_t offset) const;
  const Links& links_of(std::size_t index) const;

 private:
  BlobRef blob_;
  File file_;
  std::vector<ByteRange> outline_;
  std::vector<Entry> entries_;
  mutable std::mutex mutex_;
  mutable std::unordered_map<std::size_t, Links> links_;
};

}  // namespace drover
