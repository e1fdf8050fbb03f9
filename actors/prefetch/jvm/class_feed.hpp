// Feeds one java step: its jars' outlines, then a profile or hints, then the rest of each jar. It
// answers the JVM's requests, and sends further hints with each.
#pragma once

#include "actors/prefetch/feed_context.hpp"
#include "actors/prefetch/jvm/hints.hpp"
#include "messages/class_path.hpp"

namespace drover {

class ClassFeed {
 public:
  ClassFeed(FeedContext& context, std::vector<ClassPathFile> files, std::string main);

  /// Starts afresh from what the cache holds.
  void push();
  bool covers(const Digest& digest) const { return digests_.contains(digest); }

  /// The feed must cover the jar.
  void answer(const WantBytes& request);
  void hint_after(const WantBytes& request);
  /// False if the span is of another feed's jar.
  bool note_hint(const Span& span);

  /// The names differ if the job's has a variable in it.
  enum class Match : std::uint8_t { none, by_variable, exact };
  Match match(const JvmReads& reads) const;
  void learn(JvmReads reads);

  std::size_t backlog() const { return worker_.backlog(); }

 private:
  void send_outlines(const std::vector<Result<AnalysisRef>>& opened);
  void send_first_hints(const std::vector<AnalysisRef>& jars);

  FeedContext& context_;
  std::vector<ClassPathFile> files_;
  std::set<Digest> digests_;
  std::string main_;
  Worker worker_;
  bool is_opening_ = false;
  std::vector<WantBytes> early_requests_;
  std::map<Digest, AnalysisRef> jars_;
  std::shared_ptr<std::optional<Hints>> hints_;       ///< Only the worker looks inside.
  std::map<Digest, std::vector<bool>> unused_hints_;  ///< By entry.
};

}  // namespace drover
