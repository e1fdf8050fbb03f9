// Keeps a model fresh. The farm, the actors, the open log and the open stages each have a
// thread, so that a slow answer holds up neither the others nor the screen.
#pragma once

#include <memory>
#include <mutex>

#include "tools/cli/remote.hpp"
#include "tools/top/model.hpp"

namespace drover::top {

struct Shared {
  std::mutex mutex;  ///< Never held during a request.
  Model model;
  std::optional<Error> refusal;  ///< One that asking again can't mend, as of a revoked token.
};

/// The threads run until the process ends, since a request can't be called back.
void start_feeds(const cli::Whereabouts& master, const std::shared_ptr<Shared>& shared);

}  // namespace drover::top
