// Ties a master's home to a bucket, or to a database and a bucket. The home notes them in
// services.json, and is refused without them from then on. Every call blocks, and throws Error.
#pragma once

#include "actors/platform/file.hpp"
#include "config/settings/services.hpp"

namespace drover {

/// Those with which a master last started there.
Services services_of(const fs::path& home);

/// Before a master starts. The home's own farm, or a new one, moves to services that are empty, and
/// a home without one joins the farm that they hold.
void attach_home(const fs::path& home, const Services& services);

/// Throws unless a farm could move there.
void require_empty(const Services& services);

}  // namespace drover
