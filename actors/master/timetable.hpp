// The actor that submits builds when their jobs' schedules say so.
#pragma once

#include "actors/master/master_actors.hpp"

namespace drover {

AnyActor spawn_timetable(const Place& place, const Core& core);

}  // namespace drover
