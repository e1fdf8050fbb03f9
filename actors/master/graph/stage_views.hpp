// Puts a build's standings into the words and times that users see.
#pragma once

#include "actors/master/graph/standings.hpp"

namespace drover {

/// How a stage ends that `by` kept from starting.
Outcome stopped_by(const std::string& by);

/// The worst of the stages', with the status of the first in the file that failed. All must have
/// settled.
Outcome outcome_of(const Standings& standings);

/// In the order of the file.
std::vector<StageView> views_of(const Standings& standings);

/// The same for a build without stages, which needs no graph.
StageView only_stage_of(const BuildRecord& build);

}  // namespace drover
