// A set of a file's bytes, kept as the fewest ranges.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "messages/blob_traffic.hpp"

namespace drover {

class RangeSet {
 public:
  /// Ignores an empty or backward range.
  void add(ByteRange range);

  /// The first part of `range` that is missing.
  std::optional<ByteRange> first_gap(ByteRange range) const;
  bool covers(ByteRange range) const { return !first_gap(range); }

  std::vector<ByteRange> ranges() const;
  std::uint64_t bytes() const { return bytes_; }

 private:
  std::map<std::uint64_t, std::uint64_t> begin_by_end_;
  std::uint64_t bytes_ = 0;
};

}  // namespace drover
