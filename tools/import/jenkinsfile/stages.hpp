// Stages in sequence, in parallel and in matrices.
#pragma once

#include "tools/import/place.hpp"

namespace drover::import {

/// The place's stage has what they inherit. `ends` lists the stages that the first needs, and
/// becomes what a stage after the last would need.
void translate_stages(const Call& stages, const Place& outer, Json& ends);

}  // namespace drover::import
