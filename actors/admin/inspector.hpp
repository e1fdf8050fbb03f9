// The inspector asks every actor of its node for its status, and on the master every agent too.
// One that is stuck or has crashed is still listed, with `answered` false.
#pragma once

#include "actors/node/actor.hpp"
#include "messages/admin_actors.hpp"

namespace drover {

InspectorActor spawn_inspector(const Place& place);

}  // namespace drover
