// Starts an agent's prefetch actor. messages/cache_actors.hpp says what it answers.
#pragma once

#include "actors/node/actor.hpp"
#include "config/settings/master_settings.hpp"
#include "messages/cache_actors.hpp"

namespace drover {

struct Library;

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<Library> library, PrefetchMode mode);

}  // namespace drover
