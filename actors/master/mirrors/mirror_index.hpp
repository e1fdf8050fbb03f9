// Which blob a mirror has for each path, and which to drop when they take too much. It does no I/O.
//
// On the disk it is a journal: "drover mirror 1\n", and then a line "SHA256 SIZE PATH" for each
// file that was fetched, or was used after a long rest. Later lines count as more recent. Nothing
// is synced, and evictions aren't noted: a line whose blob is gone only costs a look.
#pragma once

#include <list>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

class MirrorIndex {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// What each file counts for on top of its size, which also bounds their number.
  static constexpr std::uint64_t overhead = 16 * kibibyte;
  /// A file that was just handed out may still be on its way to an agent, so it stays.
  static constexpr std::chrono::minutes protection{1};

  /// Passes over lines that are damaged, and over all of a journal of another version.
  static MirrorIndex parse(const std::string& journal, const std::set<Digest>& present);
  /// All that it holds, as a new journal.
  std::string rewritten();
  /// What is to be appended to the journal since the last call.
  std::string take_lines() { return std::exchange(lines_, {}); }
  bool is_journal_wasteful() const { return line_count_ > 2 * by_path_.size() + 1000; }

  /// Counts as a use.
  std::optional<Digest> find(const std::string& path, Time now);
  /// These three return the blobs that no path has any more.
  std::vector<Digest> put(const std::string& path, const Digest& digest, std::uint64_t size,
                          Time now);
  std::vector<Digest> erase(const std::string& path);
  std::vector<Digest> trim_to(std::uint64_t limit, Time now);

  std::set<Digest> blobs() const;
  bool holds(const Digest& digest) const { return path_counts_.contains(digest); }
  std::size_t files() const { return by_path_.size(); }
  std::uint64_t bytes() const { return bytes_; }

 private:
  struct Entry {
    std::string path;
    Digest digest;
    std::uint64_t size = 0;
    std::optional<Time> used;
    std::optional<Time> noted;
  };

  void note(const Entry& entry);

  std::list<Entry> by_use_;  ///< The least recently used first.
  std::map<std::string_view, std::list<Entry>::iterator> by_path_;
  std::map<Digest, std::size_t> path_counts_;
  std::uint64_t bytes_ = 0;
  std::string lines_;
  std::size_t line_count_ = 0;
};

}  // namespace drover
