// An actor that is only a function: it has no status, and no supervisor.
#pragma once

#include <caf/all.hpp>

namespace drover {

/// Use this, not CAF's own spawn, which dereferences a null pointer unless it has an argument to
/// pass on. That does no harm today, but it stops a sanitizer.
template <class Self = caf::event_based_actor*, class Body>
auto spawn_function(caf::actor_system& system, Body body) {
  return system.spawn<caf::hidden>([body](Self self, bool) { return body(self); }, true);
}

}  // namespace drover
