#pragma once

#include "actors/master/master_actors.hpp"

namespace drover {

/// Starts the actor that submits builds when their jobs' schedules say so.
AnyActor spawn_timetable(const Place& place, const Core& core);

}  // namespace drover
