// Starts an agent's class-cache actor. messages/cache_actors.hpp says what it answers.
#pragma once

#include "actors/node/actor.hpp"
#include "actors/platform/file.hpp"
#include "messages/cache_actors.hpp"

namespace drover {

/// `folder` is absolute.
ClassCacheActor spawn_class_cache(const Place& place, fs::path folder, std::uint64_t limit);

}  // namespace drover
