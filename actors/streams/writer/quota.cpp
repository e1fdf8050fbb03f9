#include "actors/streams/writer/quota.hpp"

#include <algorithm>

namespace drover {

std::uint64_t Quota::used() const {
  const std::lock_guard lock(mutex_);
  return used_;
}

std::uint64_t Quota::Share::resize(std::uint64_t wanted) {
  const std::lock_guard lock(quota_.mutex_);
  quota_.used_ -= held_;
  quota_.claimants_ -= wants_any_ ? 1 : 0;
  held_ = std::min(wanted, quota_.total_ - quota_.used_);
  wants_any_ = wanted > 0;
  quota_.used_ += held_;
  quota_.claimants_ += wants_any_ ? 1 : 0;
  return held_;
}

std::uint64_t Quota::Share::fair_size() const {
  const std::lock_guard lock(quota_.mutex_);
  return quota_.total_ / (quota_.claimants_ + (wants_any_ ? 0 : 1));
}

}  // namespace drover
