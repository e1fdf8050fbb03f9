// A build's record, and every way in which it changes once it has been accepted. It does no I/O:
// its owner tells it what has happened, calls advance(), and commits take_change().
#pragma once

#include <chrono>
#include <memory>

#include "actors/master/graph/standings.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// If the clock has been set since the build began, sets its earlier times likewise.
void follow_clock(BuildRecord& build, Duration took);

class Course {
 public:
  /// `default_policy` is for the logs of stages that name none.
  Course(std::shared_ptr<const Graph> graph, BuildRecord build, LogPolicy default_policy);
  Course(const Course&) = delete;
  Course& operator=(const Course&) = delete;

  const BuildRecord& build() const { return build_; }
  const Standings& standings() const { return standings_; }
  /// Null if there is none. It is valid until the next change.
  const AttemptRecord* find(AttemptId id) const;

  // The attempt must be queued for the first, and running for the second.
  void start(const Placement& placement);
  /// Takes back an assignment that never reached its agent.
  void requeue(AttemptId id);
  void end(AttemptId id, Ending ending);
  /// If the next advance() leaves just one stage to run, and it fits this agent, that is the heir.
  void hand_over(AttemptId ended) { handed_over_ = ended; }

  void cancel(const std::string& by);
  void time_out();
  void answer(const std::vector<Approval>& approvals);
  /// Takes those of repositories and refs that the build has no commit for yet.
  void agree_on(const Variables& commits);

  /// Adds the attempts that are due, and ends the queued ones that must not start.
  void queue_what_is_due();
  /// That, and the build's end if all its stages have settled.
  void advance();

  /// The record with only the attempts that have changed since the last call, if anything has.
  std::optional<BuildRecord> take_change();
  /// The store gives each new attempt its id.
  void note_id(const AttemptRecord& stored);

 private:
  AttemptRecord& change(AttemptId id);
  void add_attempt(Graph::Index index);
  void choose_heir(AttemptRecord& attempt);
  void finish(std::size_t attempt, Outcome outcome);

  std::shared_ptr<const Graph> graph_;
  BuildRecord build_;
  LogPolicy default_policy_;
  Standings standings_{*graph_, build_};
  std::uint32_t last_position_ = 0;
  /// By a clock that nobody sets. Known only to the owner that started the build.
  std::optional<std::chrono::steady_clock::time_point> began_;
  std::optional<AttemptId> handed_over_;
  bool has_changed_ = false;
  std::set<std::size_t> changed_attempts_;
};

}  // namespace drover
