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

  /// Counts from the newest, and is null past the oldest. The records last as long as this does.
  /// They lack their parameters and steps, which may be large.
  const BuildRecord* at(std::size_t index);
  const BuildRecord* latest(Condition holds);
  const BuildRecord* oldest();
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

/// Whether the build has run, and has its result.
bool is_completed(const BuildRecord& build);
bool is_successful(const BuildRecord& build);
/// SUCCESS, FAILURE, ABORTED or NOT_BUILT. Empty until the build has finished.
std::string_view result_name(const BuildRecord& build);

/// By a number or a permalink. Throws Error if there is none, or it is still queued.
BuildRecord build_named(const Farm& farm, const std::string& job, const std::string& name);
/// A queue item's id is its build's. Throws Error if there is none.
BuildRecord queue_item(const Farm& farm, BuildId id);

}  // namespace drover::jenkins
