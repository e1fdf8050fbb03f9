// One jar in an agent's cache: a folder with a sparse copy, and a journal of the bytes it has.
//
// A record is appended after its bytes are written, so a JVM that reads the journal can trust the
// data. Nothing is synced: after a restart a part counts if its CRC holds, and a whole jar once its
// digest does.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/classes/range_set.hpp"
#include "actors/platform/file.hpp"

namespace drover {

class CachedJar {
 public:
  /// A jar of which nothing has arrived. It takes no room until something does.
  CachedJar(fs::path folder, std::uint64_t size) : folder_(std::move(folder)), size_(size) {}
  /// Takes up what an earlier agent left. Throws if that is unusable.
  static CachedJar load(const fs::path& folder);

  /// `bytes` are those of all the ranges, in order.
  void store(const std::vector<ByteRange>& ranges, std::string_view bytes);
  /// Back to nothing. A JVM that has the old files open keeps them.
  void discard();

  /// Records that the data has the right digest.
  void mark_verified();
  bool is_verified() const { return verified_; }
  /// Withdraws the verification if somebody has written to the data since.
  void check_untouched();

  /// Those of its manifest's Class-Path, which must have arrived.
  const std::vector<std::string>& manifest_urls();

  const RangeSet& present() const { return present_; }
  bool is_complete() const { return present_.covers({0, size_}); }
  std::uint64_t size() const { return size_; }
  const fs::path& folder() const { return folder_; }
  fs::path data() const;

 private:
  fs::path folder_;
  std::uint64_t size_;
  RangeSet present_;
  bool verified_ = false;
  std::optional<std::vector<std::string>> manifest_urls_;
};

}  // namespace drover
