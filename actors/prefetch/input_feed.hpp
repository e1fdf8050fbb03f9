// Sends an agent the artifacts of earlier stages that an attempt starts from, unless it has them.
#pragma once

#include <algorithm>

#include "actors/prefetch/feed_context.hpp"

namespace drover {

class InputFeed {
 public:
  InputFeed(FeedContext& context, std::vector<BlobRef> archives)
      : context_(context), archives_(std::move(archives)) {}

  void push() const {
    for (const BlobRef& archive : archives_) {
      context_.lanes.append_whole(Lanes::awaited, archive);
    }
  }

  bool covers(const Digest& digest) const {
    return std::ranges::any_of(archives_,
                               [&](const BlobRef& archive) { return archive->digest == digest; });
  }

 private:
  FeedContext& context_;
  std::vector<BlobRef> archives_;
};

}  // namespace drover
