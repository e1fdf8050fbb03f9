// The master's end of one agent's blob traffic. It keeps the feeds of each attempt that the agent
// has been granted, and hands each request to the feed that may serve it. It never blocks, and
// trusts nothing that a cache says.
#pragma once

#include <list>

#include "actors/prefetch/input_feed.hpp"
#include "actors/prefetch/jvm/class_feed.hpp"
#include "actors/prefetch/maven/dependency_feed.hpp"
#include "actors/prefetch/tool_feed.hpp"
#include "messages/grant.hpp"

namespace drover {

class Prefetcher {
 public:
  struct Summary {
    PrefetchCounts counts;
    bool connected = false;
    std::size_t attempts = 0;
    std::size_t backlog = 0;  ///< Work that waits for the master's disk, or for a mirror.
    std::size_t queued_spans = 0;
    std::size_t warming_blobs = 0;
    std::uint64_t bytes_sent = 0;
    std::uint64_t bytes_in_flight = 0;
    std::uint64_t background_window = 0;
  };

  Prefetcher(std::shared_ptr<Library> library, PrefetchMode mode, const PrefetchOutlets& outlets);

  void grant(const GrantBlobs& grant);
  /// Background transfers that have been queued go on, so that the next attempt is warm.
  void revoke(AttemptId attempt);
  /// Sends whole blobs in the background, and goes on after a reconnection.
  void warm(const std::vector<BlobRef>& blobs);
  /// Sends no more of the blobs that no attempt has been granted.
  void cool();
  void disconnect();

  void receive(const CacheHolds& message);
  void receive(const BlobAdded& message) { lanes_.note_held(message.digest, message.size); }
  void receive(const BlobDropped& message);
  void receive(const WantBytes& message);
  void receive(const WantBlob& message);
  void receive(const WantFile& message);
  void receive(const BytesStored& message) { lanes_.stored(message.sequence); }
  void receive(JvmReads message);
  void receive(const FilesUsed& message);

  Summary summary() const;

 private:
  using Want = std::variant<WantBytes, WantBlob, WantFile>;

  struct Feeds {
    Feeds(FeedContext& context, const GrantBlobs& grant);
    void push();
    /// Whether it is a jar or a tool's file of the attempt.
    bool covers_in_library(const Digest& digest) const;

    std::list<ClassFeed> classes;
    InputFeed inputs;
    ToolFeed tools;
    DependencyFeed dependencies;
  };

  ClassFeed* find_class_feed(const std::function<bool(ClassFeed&)>& is_the_one);
  /// False if no attempt has been granted the blob.
  bool send_whole(const Digest& digest, bool is_doubted);
  void drop_ungranted(Lanes::Lane lane);
  void postpone(Want want);

  std::shared_ptr<Library> library_;  ///< The lanes count into it, so it comes first.
  Lanes lanes_;
  FeedContext context_;
  std::map<AttemptId, Feeds> feeds_;
  std::vector<Want> early_wants_;  ///< After a restart they may come before their grant.
  std::map<Digest, BlobRef> warming_;
};

}  // namespace drover
