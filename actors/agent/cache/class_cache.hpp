// An agent's end of blob traffic: its blobs, the attempts that hold them, and what they use them
// for. It never blocks.
//
// Below its folder, v1/jars/DIGEST holds each blob, v1/views/NAME each shared view, v1/tools/NAME
// each tool, and v1/archives/KEY each archive. Past its limit it evicts what has gone unused for
// longest, but nothing that an attempt holds.
#pragma once

#include "actors/agent/cache/input_wait.hpp"
#include "actors/agent/cache/mirror_requests.hpp"
#include "actors/agent/cache/tool_run.hpp"
#include "actors/jvm/java_run.hpp"

namespace drover {

class ClassCache {
 public:
  struct Outlets {
    std::function<void(FromCache)> send;
    Turn turn;
    std::function<void(Duration, std::function<void()>)> after;
    Executor& blob_io;
    Executor& blob_work;
    PipeWatcher& watcher;
  };
  struct Summary {
    std::size_t whole_blobs = 0;
    std::size_t partial_blobs = 0;
    std::size_t transfers = 0;  ///< Blobs that an attempt needs, and that are still arriving.
    std::size_t tools = 0;
    std::size_t archives = 0;
    bool archiving = false;
    std::uint64_t bytes = 0;
    std::size_t attempts = 0;
    std::size_t waiting_steps = 0;
    std::size_t backlog = 0;  ///< Work that waits for the disk.
    std::uint64_t evictions = 0;
    std::uint64_t waits = 0;
    BlobCache::Counts counts;
  };
  using Report = std::function<void(const Traffic&)>;

  /// `folder` is absolute. Nothing but summary() may be called before `loaded` has been.
  ClassCache(const fs::path& folder, std::uint64_t limit, const Outlets& outlets,
             std::function<void()> loaded);

  /// A prefetch actor that knows nothing of this cache is listening.
  void introduce();

  void hold(AttemptId attempt, const std::vector<ClassPath>& class_paths,
            const std::vector<ToolVersion>& tools = {});
  void release(AttemptId attempt);
  void prepare(AttemptId attempt, const std::string& folder, const JavaStep& step,
               const Variables& environment, JavaRun::Answer answer, bool is_sandboxed = false);
  /// The step's pipe stays open until the attempt is released, for what it left running.
  void finish(AttemptId attempt, const std::string& folder, const Report& report);
  void supply(const SupplyAttempt& order, ToolRun::Answer answer);
  void end_supply(AttemptId attempt, const Report& report);

  void await_inputs(const AwaitInputs& order, InputWait::Answer answer) {
    holders_[order.attempt].inputs.emplace(blobs_, order, std::move(answer));
  }
  /// It counts against the limit from the attempt's release on.
  void adopt(const fs::path& file, const std::function<void()>& then) { blobs_.adopt(file, then); }

  void receive(const JarOutline& message);
  void receive(BlobBytes message) { blobs_.receive(std::move(message)); }
  void receive(const BlobUnavailable& message) { blobs_.receive(message); }
  void receive(MirrorFiles message);
  void receive(const ToolUnavailable& message);
  void receive(const EvictBlobs&) { trim_to(0); }

  Summary summary() const;

 private:
  struct Holder {
    std::set<std::string> views;
    std::map<std::string, JavaRun> runs;           ///< By the step's folder, like the next.
    std::map<std::string, ArchiveRecipe> recipes;  ///< For the steps that can have an archive.
    std::optional<ToolRun> tools;
    std::optional<MirrorRequests> mirrors;
    std::optional<InputWait> inputs;
    Lifetime life;
  };
  /// The master's word on an attempt may come before the attempt has reached the cache.
  struct EarlyNews {
    std::vector<MirrorFile> files;
    std::string tool_failure;
  };
  struct InUse {
    std::set<Digest> blobs;  ///< Besides those that attempts hold.
    std::set<std::string> views;
    std::set<std::string> archives;
  };

  void take_up_growth(bool was_requested);
  void take_up_change(const Digest& digest);
  EarlyNews& early_news_of(AttemptId attempt);
  fs::path views() const { return folder_ / "v1" / "views"; }
  InUse in_use() const;
  void trim_to(std::uint64_t limit);

  fs::path folder_;
  Worker disk_;
  Worker hasher_;
  ToolFolders tool_folders_;
  BlobCache blobs_;
  Archives archives_;
  CacheContext context_;
  std::shared_ptr<ManifestUrls> manifests_ = std::make_shared<ManifestUrls>();
  std::map<AttemptId, Holder> holders_;
  std::map<AttemptId, EarlyNews> early_news_;
  std::uint64_t evictions_ = 0;
  std::uint64_t past_waits_ = 0;
};

}  // namespace drover
