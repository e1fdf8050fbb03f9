// How the store wakes an actor whose work comes from other actors' commits.
#pragma once

#include <string>

#include "messages/interface.hpp"

namespace drover {

/// A commit has left work for this actor, or may have.
struct StoreNews {
  std::string subject;  ///< A repository's name, or a destination.
};

using StoreListener = Interface<Takes<StoreNews>>;

}  // namespace drover
