// The outbox actor's interface. None of these messages leaves the process.
#pragma once

#include <map>

#include "messages/result.hpp"
#include "messages/store_news.hpp"

namespace drover {

struct GetTroubles {};
struct Troubles {
  std::map<std::string, std::string> by_destination;
};

/// Gives up all that waits for a destination.
struct DropEntries {
  std::string destination;
};

using OutboxActor =
    Interface<Takes<StoreNews>, Answers<GetTroubles, Troubles>, Answers<DropEntries, Result<Done>>>;

}  // namespace drover
