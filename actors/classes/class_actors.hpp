// Starts the two class actors. messages/class_actors.hpp says what they answer.
#pragma once

#include <memory>

#include "actors/classes/jar_store.hpp"
#include "actors/node/actor.hpp"
#include "config/master_settings.hpp"
#include "messages/class_actors.hpp"

namespace drover {

PrefetchActor spawn_prefetch(const Place& place, const std::string& agent,
                             std::shared_ptr<JarStore> jars, PrefetchMode mode);

ClassCacheActor spawn_class_cache(const Place& place, fs::path folder, std::uint64_t limit);

}  // namespace drover
