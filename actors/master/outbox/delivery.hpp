// One try at sending an entry of the outbox. It blocks.
#pragma once

#include "actors/master/context.hpp"
#include "actors/master/curl.hpp"
#include "messages/outbox.hpp"

namespace drover {

struct Delivery {
  std::string trouble;  ///< Empty if it was taken, or there was nothing left to say.
  /// The entry is given up at this age. It is short if the trouble is the entry's own, since others
  /// wait behind it.
  Duration patience = std::chrono::days(3);
  Duration wait{};  ///< What the receiver asked for.
};

Delivery deliver(const MasterContext& context, const OutboxEntry& entry, Curl& curl,
                 const StopSignal& stop);

}  // namespace drover
