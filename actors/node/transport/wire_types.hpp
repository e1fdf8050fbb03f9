// The messages of messages/protocol.hpp, as CAF and the gate must know them.
#pragma once

#include <caf/fwd.hpp>

#include "actors/node/transport/gate.hpp"

namespace drover {

void register_wire_types(caf::actor_system_config& config);

const Gate::TypeNames& types_to_master();

}  // namespace drover
