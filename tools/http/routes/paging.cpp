#include "tools/http/routes/paging.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace drover::http {

std::size_t page_size_in(const Request& request) {
  constexpr std::size_t page_limit = 1000;
  const std::size_t size = parse_number("limit", lookup(request.query, "limit").value_or("100"));
  if (size == 0 || size > page_limit) {
    throw Error(Error::Kind::invalid, fmt::format("limit must be from 1 to {}", page_limit));
  }
  return size;
}

std::optional<BuildRecord> BuildCursor::next() {
  if (batch_.empty() && rest_.limit > 0) {
    BuildQuery query = rest_;
    query.limit = std::min(rest_.limit, batch_size_);
    batch_ = farm_.builds(query);
    std::ranges::reverse(batch_);
    rest_.limit = batch_.size() < query.limit ? 0 : rest_.limit - query.limit;
    batch_size_ = std::min(2 * batch_size_, largest_batch);
  }
  if (batch_.empty()) {
    return std::nullopt;
  }
  BuildRecord build = std::move(batch_.back());
  batch_.pop_back();
  rest_.before = build.id;
  return build;
}

BuildRecord outline_of(BuildRecord build) {
  build.parameters.clear();
  if (build.revision && build.revision->paths) {
    const auto outline = std::make_shared<Revision>(*build.revision);
    outline->paths.reset();
    build.revision = outline;
  }
  for (AttemptRecord& attempt : build.attempts) {
    attempt.steps = std::vector<StepRecord>();
    attempt.outputs.clear();
  }
  for (StageView& stage : build.stages) {
    stage.needs.reset();
  }
  return build;
}

}  // namespace drover::http
