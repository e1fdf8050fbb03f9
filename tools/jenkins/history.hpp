// A job's builds as Jenkins sees them: only those that have started, with names like `lastBuild`.
#pragma once

#include <deque>

#include "tools/http/routes/paging.hpp"

namespace drover::jenkins {

/// Reads as far back as it is asked to, and once only, so it suits a single request.
class History {
 public:
  using Condition = bool (*)(const BuildRecord&);
  struct Permalink {
    std::string_view name;
    Condition holds;
  };

  static constexpr std::size_t reach = 10'000;
  static const std::vector<Permalink>& permalinks();

  History(const Farm& farm, const std::string& job);

  /// Counts from the newest, and is null past the oldest. The records are outlines, and last as
  /// long as this does.
  const BuildRecord* at(std::size_t index);
  const BuildRecord* latest(Condition holds);
  const BuildRecord* oldest();
  std::size_t size();
  bool has_running();

 private:
  /// The builds of one state. Each state has its own, so that a long queue hides nothing.
  struct Source {
    http::BuildCursor unread;
    std::optional<BuildRecord> first;

    /// Its id, or 0 after the last.
    BuildId peek();
  };

  Source running_;
  Source finished_;
  std::deque<BuildRecord> builds_;
  bool has_running_ = false;
};

/// Without what may be large: parameters and steps, and a pipeline's stages and attempts.
BuildRecord outline_of(BuildRecord build);
/// The reverse. It gives the outline back if retention has removed the build since.
BuildRecord whole(const Farm& farm, const BuildRecord& outline);

/// Whether a client should see a build, and not only a queue item. A pipeline may ask a question
/// before any stage has started, or pass with all of them skipped.
bool has_begun(const BuildRecord& build);
/// Whether the build has run, and has its result.
bool is_completed(const BuildRecord& build);
/// SUCCESS, UNSTABLE, FAILURE, ABORTED or NOT_BUILT. Empty until the build has finished.
std::string_view result_name(const BuildRecord& build);
std::string_view result_name(BuildResult result);

/// By a number or a permalink. Throws Error if there is none, or it is only a queue item.
BuildRecord build_named(const Farm& farm, const std::string& job, const std::string& name);
/// A queue item's id is its build's. Throws Error if there is none.
BuildRecord queue_item(const Farm& farm, BuildId id);

}  // namespace drover::jenkins
