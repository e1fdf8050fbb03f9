#include "actors/prefetch/jvm/jar_analysis.hpp"

#include <algorithm>
#include <unordered_set>

#include "actors/blobs/range_set.hpp"
#include "actors/jars/manifest.hpp"
#include "actors/prefetch/jvm/references.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::uint64_t largest_parsed_class = 4 * mebibyte;
constexpr std::uint64_t largest_parsed_text = 256 * kibibyte;
constexpr std::uint64_t largest_registry = 32 * kibibyte;
/// A manifest has a few, and the rest are signatures; past this they are fetched when read.
constexpr std::size_t outline_range_limit = 64;

std::string_view without_version(std::string_view name) {
  constexpr std::string_view versions = "META-INF/versions/";
  return name.starts_with(versions) ? name.substr(name.find('/', versions.size()) + 1) : name;
}

bool is_registry(const ZipEntry& entry) {
  const auto mentions = [&](const char* part) { return entry.name.find(part) != entry.name.npos; };
  return entry.name.starts_with("META-INF/") && entry.extent.size > 0 &&
         entry.extent.packed_size <= largest_registry && !entry.name.ends_with(".class") &&
         !is_manifest(entry.name) && !mentions("/pom.") && !mentions("LICENSE") &&
         !mentions("NOTICE") && !mentions("DEPENDENCIES");
}

std::vector<EntryHash> hashes_of(const std::vector<std::string>& names) {
  std::vector<EntryHash> hashes;
  std::unordered_set<EntryHash> seen;
  for (const std::string& name : names) {
    // No class path may define a class in the platform's own packages.
    if (!name.starts_with("java/") && seen.insert(hash_of_name(name)).second) {
      hashes.push_back(hash_of_name(name));
    }
  }
  hashes.shrink_to_fit();
  return hashes;
}

}  // namespace

JarAnalysis::JarAnalysis(BlobRef blob) : blob_(std::move(blob)), file_(blob_->file, O_RDONLY) {
  const auto index = result_of([&] { return read_zip_index(file_); });
  if (!index) {
    outline_ = {{0, size()}};
    return;
  }
  RangeSet outline;
  outline.add({0, 4});
  outline.add({index.value().directory_begin, size()});
  std::size_t outlined = 0;
  entries_.reserve(index.value().entries.size());
  for (const ZipEntry& entry : index.value().entries) {
    entries_.push_back({entry.extent, hash_of_name(without_version(entry.name)),
                        entry.name.ends_with(".class"), is_registry(entry)});
    // The JDK checks the first entry's signature when there is padding after the end.
    const bool is_first = entries_.size() == 1;
    if ((is_manifest(entry.name) || is_signature(entry.name)) && ++outlined < outline_range_limit) {
      outline.add(entries_.back().range());
    } else if (is_first) {
      outline.add({entry.extent.begin, entry.extent.begin + 4});
    }
  }
  outline_ = outline.ranges();
}

std::optional<std::size_t> JarAnalysis::entry_at(std::uint64_t offset) const {
  const auto found = std::ranges::partition_point(
      entries_, [&](const Entry& entry) { return entry.extent.end <= offset; });
  if (found == entries_.end() || found->extent.begin > offset) {
    return std::nullopt;
  }
  return found - entries_.begin();
}

const JarAnalysis::Links& JarAnalysis::links_of(std::size_t index) const {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = links_.try_emplace(index);
  if (is_new) {
    const Entry& entry = entries_[index];
    const auto content = result_of([&] {
      return read_zip_entry(file_, entry.extent,
                            entry.is_class ? largest_parsed_class : largest_parsed_text);
    });
    if (content && content.value()) {
      const References found = entry.is_class ? references_of_class(*content.value())
                                              : references_of_text(*content.value());
      known->second = {hashes_of(found.supertypes), hashes_of(found.others)};
    }
  }
  return known->second;
}

}  // namespace drover
