// Feeds an attempt from its mirrors, and from no others. It answers the attempt's requests, and
// pushes ahead of them: the job's recorded set, and whatever the POMs that are asked for lead to.
#pragma once

#include <deque>

#include "actors/prefetch/feed_context.hpp"
#include "actors/prefetch/maven/pom_hints.hpp"

namespace drover {

class DependencyFeed {
 public:
  DependencyFeed(FeedContext& context, AttemptId attempt, std::string job,
                 std::vector<std::string> mirrors);

  /// Starts afresh, for a cache that may know of no file.
  void reset();
  /// Sends what the job has needed before.
  void push();
  void answer(const std::string& path);
  bool covers(const Digest& digest) const { return sources_.contains(digest); }
  /// The feed must cover the blob.
  void send_whole(const Digest& digest, bool is_doubted);
  void learn(const std::vector<std::string>& paths);

  std::size_t backlog() const { return guesses_.size() + searches_ + worker_.backlog(); }

 private:
  enum class Reason : std::uint8_t { requested, recorded, hinted };
  struct Search {
    std::string path;
    Reason reason = Reason::requested;
    std::size_t mirror = 0;      ///< The one to ask next.
    std::string failure;         ///< The first.
    std::vector<BlobRef> parts;  ///< Of metadata, from the mirrors so far.
  };

  void ask_mirror(Search search);
  void merge(Search search);
  void conclude(const Search& search, const BlobRef& blob);
  void guess(std::string path, Reason reason, std::size_t mirror = 0);
  void start_guesses();
  void announce(MirrorFile file);
  /// Runs a call of the hints on the worker, and pursues what it returns.
  void consult(std::function<PomHints::Paths(PomHints&)> call);

  FeedContext& context_;
  AttemptId attempt_;
  std::string job_;
  std::vector<std::string> mirrors_;
  std::chrono::steady_clock::time_point since_ = std::chrono::steady_clock::now();
  std::map<std::string, std::size_t> mirror_of_;  ///< For the files found that never change.
  std::map<Digest, RecordedFile> sources_;
  std::set<std::string> announced_;
  std::deque<Search> guesses_;
  std::size_t searches_ = 0;
  std::size_t hinted_files_ = 0;
  std::uint64_t hinted_bytes_ = 0;
  bool has_learned_ = false;
  std::vector<MirrorFile> news_;
  std::shared_ptr<PomHints> hints_ = std::make_shared<PomHints>();  ///< For the worker alone.
  Worker worker_;
  Lifetime life_;
};

}  // namespace drover
