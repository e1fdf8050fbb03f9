// Feeds an attempt its tools: each one's listing, and then every file that the cache lacks. The
// first step waits for all of them, so nothing is guessed and nothing is asked for.
#pragma once

#include "actors/prefetch/feed_context.hpp"
#include "messages/tool.hpp"

namespace drover {

class ToolFeed {
 public:
  ToolFeed(FeedContext& context, AttemptId attempt, std::vector<ToolVersion> tools);

  /// Starts afresh from what the cache holds, and calls `queued` when all is in line.
  void push(std::function<void()> queued);
  bool covers(const Digest& digest) const { return digests_.contains(digest); }
  std::size_t backlog() const { return worker_.backlog(); }

 private:
  FeedContext& context_;
  AttemptId attempt_;
  std::vector<ToolVersion> tools_;
  std::set<Digest> digests_;
  Worker worker_;
};

/// Checks blobs of the library on `worker`, and puts them in the awaited lane. The cache is told
/// of any that can't be had.
void push_from_library(FeedContext& context, Worker& worker, std::vector<Digest> digests);

}  // namespace drover
