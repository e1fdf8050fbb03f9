// One attempt's use of its mirrors as the cache sees it. It takes the keeper's requests, answers
// those for files that the master has announced, and passes on the others. It never blocks.
#pragma once

#include "actors/agent/cache/cache_context.hpp"
#include "actors/agent/supply_folder.hpp"

namespace drover {

class MirrorRequests {
 public:
  MirrorRequests(CacheContext& context, AttemptId attempt, const SupplyFolder& folder);

  void receive(const std::vector<MirrorFile>& files);
  /// The blob has been verified, dropped or given up on.
  void note(const Digest& digest);
  /// Prefetch has forgotten what it was asked.
  void ask_again();
  /// Tells the master what the attempt has used.
  void report_use();

  const std::set<Digest>& blobs() const { return blobs_; }
  /// The cache's file for each path that the attempt has used.
  std::map<std::string, std::string> used_files() const;
  std::uint64_t round_trips() const { return round_trips_; }
  bool is_waiting() const { return !open_.empty(); }

 private:
  struct Open {
    std::string path;
    std::optional<MirrorFile> file;  ///< Unset until the master has said what it is.
  };

  void listen();
  void publish(const MirrorFile& file);
  void note_use(const MirrorFile& file);
  void take(const FileRequest& request);
  /// Replies to each request that can have a reply now.
  void advance();
  std::optional<FileReply> reply_for(const MirrorFile& file);

  CacheContext& context_;
  AttemptId attempt_;
  SupplyFolder folder_;
  std::map<std::string, MirrorFile> known_;  ///< Those that exist, and never change.
  std::multimap<Digest, std::string> unpublished_;
  std::string news_;  ///< For the list of known files.
  std::set<Digest> blobs_;
  std::map<std::uint64_t, Open> open_;
  std::vector<std::string> order_of_use_;
  std::map<std::string, Digest> used_;
  std::uint64_t round_trips_ = 0;
  LineCutter lines_;
  Fd replies_;
  Lifetime life_;
  PipeWatcher::Watch requests_;
};

}  // namespace drover
