// How each stage of a build stands, and so what runs next. That is a pure function of the graph and
// the build's record. It has no state worth saving, and recovery is the same code as running.
//
// A record only ever gains facts, and a stage that is settled stays so. update() uses that to look
// at the others alone, and comes to the same as a new Standings would.
#pragma once

#include "config/stages/graph.hpp"
#include "messages/build.hpp"

namespace drover {

struct Standing {
  enum class Kind : std::uint8_t {
    waiting,    ///< For the stage `other`.
    asking,     ///< For an approval.
    due,        ///< Its next attempt is to be queued.
    under_way,  ///< Its last attempt is queued or runs.
    // The rest are settled.
    ended,  ///< As its last attempt did.
    rejected,
    stopped,  ///< It would have started; see Standings::stopper.
    skipped_by_when,
    skipped_by_need,  ///< Because `other` did not pass.
    skipped_for_no_failure,
  };

  Kind kind = Kind::waiting;
  Graph::Index other = 0;
  std::vector<std::size_t> attempts;  ///< Indices into the build's, oldest first.
  std::optional<std::size_t> approval;
  std::optional<BuildResult> result;  ///< Unset unless it is settled, and was not skipped.
  bool has_passed = false;            ///< As those that need it see it.
  bool has_failure = false;           ///< Its own, or that of a stage further back.

  bool is_settled() const { return kind >= Kind::ended; }
};

class Standings {
 public:
  using Index = Graph::Index;

  /// Both must outlive it.
  Standings(const Graph& graph, const BuildRecord& build);

  /// Takes in what the record has gained.
  void update();

  const Graph& graph() const { return graph_; }
  const BuildRecord& build() const { return build_; }
  const Standing& operator[](Index index) const { return standings_[index]; }
  /// Those that are not settled, each after all that it needs.
  const Graph::Indices& open() const { return open_; }
  /// Null if it has none.
  const AttemptRecord* last_attempt(Index index) const;

  /// What keeps the stage from going on, to follow "cancelled by". Usually empty.
  std::string stopper(Index index) const;

  /// The parameters, the outputs of all that it needs, its matrix, and what the build's cause
  /// gives. A later one wins.
  Variables variables_of(Index index) const;
  /// With `env` and drover's own: what its condition and its question see.
  Variables all_variables_of(Index index) const;

 private:
  /// What a stage learns from its needs.
  struct Predecessors {
    std::optional<Index> unsettled;
    std::optional<Index> not_passed;  ///< The stage at the root of that.
    bool has_failure = false;
  };

  /// Of all that it needs, directly or not.
  BuildResult result_before(Index index) const;
  void note_new_records();
  void note_final_failure(Index index);
  bool may_try_again(Index index) const;
  Predecessors predecessors_of(Index index) const;
  Standing::Kind judge(Index index, const Predecessors& needs) const;
  void settle(Index index, const Predecessors& needs);

  const Graph& graph_;
  const BuildRecord& build_;
  std::vector<Standing> standings_;
  Graph::Indices open_;
  std::size_t known_attempts_ = 0;
  std::size_t known_approvals_ = 0;
  std::map<std::size_t, Index> failures_;  ///< One for each stage of the file that has any.
};

}  // namespace drover
