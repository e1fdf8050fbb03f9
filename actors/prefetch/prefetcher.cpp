#include "actors/prefetch/prefetcher.hpp"

#include <algorithm>

#include "config/limits.hpp"

namespace drover {
namespace {

constexpr std::size_t early_want_limit = 2 * limits::class_path_files;
constexpr std::size_t warming_limit = 2 * limits::tool_entries;
/// More than any honest cache can make the master do at once.
constexpr std::size_t backlog_limit = 2 * limits::tool_entries;

}  // namespace

Prefetcher::Feeds::Feeds(FeedContext& context, const GrantBlobs& grant)
    : inputs(context, grant.inputs),
      tools(context, grant.attempt, grant.tools),
      dependencies(context, grant.attempt, grant.job, grant.mirrors) {
  for (std::size_t index = 0; index < grant.class_paths.size(); ++index) {
    classes.emplace_back(context, grant.class_paths[index].files,
                         index < grant.mains.size() ? grant.mains[index] : "");
  }
}

void Prefetcher::Feeds::push() {
  std::ranges::for_each(classes, &ClassFeed::push);
  inputs.push();
  dependencies.reset();
  // No dependency is of any use before the tools are there.
  tools.push([this] { dependencies.push(); });
}

bool Prefetcher::Feeds::covers_in_library(const Digest& digest) const {
  return tools.covers(digest) ||
         std::ranges::any_of(classes, [&](const ClassFeed& feed) { return feed.covers(digest); });
}

Prefetcher::Prefetcher(std::shared_ptr<Library> library, PrefetchMode mode,
                       const PrefetchOutlets& outlets)
    : library_(std::move(library)),
      lanes_(library_->bytes_in_flight, outlets.blob_io, outlets.turn,
             {.send = outlets.send,
              .hint_sent =
                  [this](const Span& span) {
                    find_class_feed([&](ClassFeed& feed) { return feed.note_hint(span); });
                  },
              .blob_settled = [this](const Digest& digest) { warming_.erase(digest); }}),
      context_{library_, mode, outlets, lanes_} {}

void Prefetcher::grant(const GrantBlobs& grant) {
  const auto [feeds, is_new] = feeds_.try_emplace(grant.attempt, context_, grant);
  if (is_new && lanes_.is_connected()) {
    feeds->second.push();
    for (const Want& want : std::exchange(early_wants_, {})) {
      std::visit([this](const auto& message) { receive(message); }, want);
    }
  }
}

void Prefetcher::revoke(AttemptId attempt) {
  if (feeds_.erase(attempt) > 0) {
    for (const auto lane :
         {Lanes::answers, Lanes::outlines, Lanes::hinted, Lanes::awaited, Lanes::expected}) {
      drop_ungranted(lane);
    }
  }
}

void Prefetcher::warm(const std::vector<BlobRef>& blobs) {
  for (const BlobRef& blob : blobs) {
    if (warming_.size() < warming_limit) {
      warming_[blob->digest] = blob;
      lanes_.append_whole(Lanes::background, blob);
    }
  }
}

void Prefetcher::cool() {
  warming_.clear();
  drop_ungranted(Lanes::background);
}

void Prefetcher::disconnect() {
  lanes_.disconnect();
  early_wants_.clear();
}

void Prefetcher::receive(const CacheHolds& message) {
  lanes_.connect(message);
  early_wants_.clear();
  for (auto& [attempt, feeds] : feeds_) {
    feeds.push();
  }
  for (const auto& [digest, blob] : warming_) {
    lanes_.append_whole(Lanes::background, blob);
  }
}

void Prefetcher::receive(const BlobDropped& message) {
  const bool may_have_arrived_damaged = lanes_.forget(message.digest);
  if (may_have_arrived_damaged && context_.lasting.backlog() < backlog_limit) {
    context_.lasting.run([library = library_, message] { library->blobs.doubt(message.digest); });
  }
  warming_.erase(message.digest);
  for (auto& [attempt, feeds] : feeds_) {
    for (ClassFeed& feed : feeds.classes) {
      if (feed.covers(message.digest)) {
        feed.push();
      }
    }
  }
  // Whatever an attempt had asked for is gone too, and it won't ask again.
  send_whole(message.digest, may_have_arrived_damaged);
}

void Prefetcher::receive(const WantBytes& message) {
  ClassFeed* covering =
      find_class_feed([&](ClassFeed& feed) { return feed.covers(message.digest); });
  if (covering == nullptr) {
    return postpone(message);
  }
  covering->answer(message);
  for (auto& [attempt, feeds] : feeds_) {
    for (ClassFeed& feed : feeds.classes) {
      feed.hint_after(message);
    }
  }
}

void Prefetcher::receive(const WantBlob& message) {
  if (send_whole(message.digest, false)) {
    ++context_.counts.requests;
  } else {
    postpone(message);
  }
}

void Prefetcher::receive(const WantFile& message) {
  if (const auto feeds = feeds_.find(message.attempt); feeds != feeds_.end()) {
    feeds->second.dependencies.answer(message.path);
  } else {
    postpone(message);
  }
}

void Prefetcher::receive(JvmReads message) {
  using enum ClassFeed::Match;
  for (const auto wanted : {exact, by_variable}) {
    ClassFeed* found =
        find_class_feed([&](ClassFeed& feed) { return feed.match(message) == wanted; });
    if (found != nullptr && message.entries.size() <= JvmReads::limit) {
      return found->learn(std::move(message));
    }
  }
}

void Prefetcher::receive(const FilesUsed& message) {
  if (const auto feeds = feeds_.find(message.attempt); feeds != feeds_.end()) {
    feeds->second.dependencies.learn(message.paths);
  }
}

Prefetcher::Summary Prefetcher::summary() const {
  Summary summary{.counts = context_.counts,
                  .connected = lanes_.is_connected(),
                  .attempts = feeds_.size(),
                  .backlog = context_.lasting.backlog(),
                  .queued_spans = lanes_.queued_spans(),
                  .warming_blobs = warming_.size(),
                  .bytes_sent = lanes_.bytes_sent(),
                  .bytes_in_flight = lanes_.window().in_flight(),
                  .background_window = lanes_.window().background_size()};
  for (const auto& [attempt, feeds] : feeds_) {
    summary.backlog += feeds.tools.backlog() + feeds.dependencies.backlog();
    for (const ClassFeed& feed : feeds.classes) {
      summary.backlog += feed.backlog();
    }
  }
  return summary;
}

ClassFeed* Prefetcher::find_class_feed(const std::function<bool(ClassFeed&)>& is_the_one) {
  for (auto& [attempt, feeds] : feeds_) {
    if (const auto found = std::ranges::find_if(feeds.classes, is_the_one);
        found != feeds.classes.end()) {
      return &*found;
    }
  }
  return nullptr;
}

bool Prefetcher::send_whole(const Digest& digest, bool is_doubted) {
  for (auto& [attempt, feeds] : feeds_) {
    if (feeds.covers_in_library(digest)) {
      if (context_.lasting.backlog() < backlog_limit) {
        push_from_library(context_, context_.lasting, {digest});
      }
      return true;
    }
    if (feeds.inputs.covers(digest)) {
      feeds.inputs.push();
      return true;
    }
    if (feeds.dependencies.covers(digest)) {
      feeds.dependencies.send_whole(digest, is_doubted);
      return true;
    }
  }
  return false;
}

void Prefetcher::drop_ungranted(Lanes::Lane lane) {
  lanes_.keep_only(lane, [this](const Digest& digest) {
    return std::ranges::any_of(feeds_, [&](const auto& attempt) {
      return attempt.second.covers_in_library(digest) || attempt.second.inputs.covers(digest) ||
             attempt.second.dependencies.covers(digest);
    });
  });
}

void Prefetcher::postpone(Want want) {
  const auto* file = std::get_if<WantFile>(&want);
  if (file != nullptr && file->path.size() > limits::mirror_path_bytes) {
    return;
  }
  if (early_wants_.size() == early_want_limit) {
    early_wants_.erase(early_wants_.begin(), early_wants_.begin() + early_want_limit / 2);
  }
  early_wants_.push_back(std::move(want));
}

}  // namespace drover
