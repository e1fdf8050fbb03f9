#include "actors/prefetch/tool_feed.hpp"

#include <fmt/core.h>

#include "actors/blobs/tool_listing.hpp"

namespace drover {

/// The first files leave while the master still checks the later ones.
constexpr std::size_t files_at_a_time = 64;

void push_from_library(FeedContext& context, Worker& worker, std::vector<Digest> digests) {
  using Opened = std::vector<std::pair<Digest, Result<BlobRef>>>;
  worker.run(
      [library = context.library, digests = std::move(digests)] {
        Opened opened;
        for (const Digest& digest : digests) {
          opened.emplace_back(digest, result_of([&] { return library->blobs.open(digest); }));
        }
        return opened;
      },
      [&context](const Result<Opened>& opened) {
        for (const auto& [digest, blob] : opened.value()) {
          if (blob) {
            context.lanes.append_whole(Lanes::awaited, blob.value());
          } else {
            context.outlets.send(BlobUnavailable{digest, blob.error().what()});
          }
        }
      });
}

ToolFeed::ToolFeed(FeedContext& context, AttemptId attempt, std::vector<ToolVersion> tools)
    : context_(context),
      attempt_(attempt),
      tools_(std::move(tools)),
      worker_(context.outlets.blob_work, context.outlets.turn) {}

void ToolFeed::push(std::function<void()> queued) {
  worker_.cancel();
  if (tools_.empty()) {
    return queued();
  }
  worker_.run(
      [library = context_.library, tools = tools_] {
        ToolBlobs all;
        for (const ToolVersion& tool : tools) {
          const auto found = blobs_of(tool, library->blobs.folder());
          if (found.empty()) {
            throw Error(
                Error::Kind::not_found,
                fmt::format(
                    "the master has lost the tool {0}; `drover tools add {0} DIR` sends it again",
                    tool.name));
          }
          all.insert(all.end(), found.begin(), found.end());
        }
        return all;
      },
      [this, queued = std::move(queued)](const Result<ToolBlobs>& contents) {
        if (!contents) {
          return context_.outlets.send(ToolUnavailable{attempt_, contents.error().what()});
        }
        std::vector<Digest> lacking;
        for (const auto& [digest, size] : contents.value()) {
          digests_.insert(digest);
          if (!context_.lanes.is_held(digest, {0, size})) {
            lacking.push_back(digest);
          }
          if (lacking.size() == files_at_a_time) {
            push_from_library(context_, worker_, std::exchange(lacking, {}));
          }
        }
        push_from_library(context_, worker_, std::move(lacking));
        worker_.run([] {}, [queued](const Result<Done>&) { queued(); });
      });
}

}  // namespace drover
