// Long lists are read and served in pages.
#pragma once

#include <vector>

#include "actors/master/farm.hpp"
#include "tools/http/message.hpp"

namespace drover::http {

/// The query's `limit`, or its default. Throws Error if it is out of range.
std::size_t page_size_in(const Request& request);

/// The builds that a query finds, newest first. It holds only a few at a time, because each may
/// have 256 KiB of parameters.
class BuildCursor {
 public:
  static constexpr std::size_t largest_batch = 100;

  /// A caller that seldom needs many builds names a small first batch.
  BuildCursor(const Farm& farm, BuildQuery query, std::size_t first_batch = largest_batch)
      : farm_(farm), rest_(std::move(query)), batch_size_(first_batch) {}

  /// Nothing after the last. Blocks briefly.
  std::optional<BuildRecord> next();

 private:
  const Farm& farm_;
  BuildQuery rest_;
  std::size_t batch_size_;
  std::vector<BuildRecord> batch_;  ///< The next comes last.
};

/// The build without its parameters and steps, for whoever keeps many.
BuildRecord outline_of(BuildRecord build);

}  // namespace drover::http
