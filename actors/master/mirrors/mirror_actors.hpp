// Starts the mirrors. messages/mirror_actors.hpp says what they answer.
#pragma once

#include "actors/node/actor.hpp"
#include "actors/platform/file.hpp"
#include "messages/mirror_actors.hpp"

namespace drover {

struct MirrorSettings {
  std::string name;
  std::string url;
  fs::path folder;
  std::uint64_t limit = 0;
  /// Blocks. It is asked for each download, so a new secret needs no restart.
  std::function<std::string()> credentials;
};

MirrorActor spawn_mirror(const Place& place, const MirrorSettings& settings);

}  // namespace drover
