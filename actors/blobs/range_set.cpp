#include "actors/blobs/range_set.hpp"

#include <algorithm>

namespace drover {

void RangeSet::add(ByteRange range) {
  if (range.begin >= range.end) {
    return;
  }
  auto next = begin_by_end_.lower_bound(range.begin);
  while (next != begin_by_end_.end() && next->second <= range.end) {
    range = {std::min(range.begin, next->second), std::max(range.end, next->first)};
    bytes_ -= next->first - next->second;
    next = begin_by_end_.erase(next);
  }
  begin_by_end_.emplace_hint(next, range.end, range.begin);
  bytes_ += range.size();
}

std::optional<ByteRange> RangeSet::first_gap(ByteRange range) const {
  auto next = begin_by_end_.upper_bound(range.begin);
  if (next != begin_by_end_.end() && next->second <= range.begin) {
    range.begin = (next++)->first;
  }
  if (next != begin_by_end_.end()) {
    range.end = std::min(range.end, next->second);
  }
  return range.begin < range.end ? std::optional(range) : std::nullopt;
}

std::vector<ByteRange> RangeSet::ranges() const {
  std::vector<ByteRange> all;
  all.reserve(begin_by_end_.size());
  for (const auto& [end, begin] : begin_by_end_) {
    all.push_back({begin, end});
  }
  return all;
}

}  // namespace drover
