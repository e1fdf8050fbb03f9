// Starts the two log actors. messages/log_actors.hpp says what they answer.
#pragma once

#include <memory>

#include "actors/logs/log_store.hpp"
#include "actors/node/actor.hpp"
#include "messages/log_actors.hpp"

namespace drover {

/// `limit` is the job's. The writer takes up whatever an earlier one left.
LogWriterActor spawn_log_writer(const Place& place, std::shared_ptr<LogStore> store,
                                const BuildName& build, LogPolicy policy, std::uint64_t limit);

/// The spool need not exist yet.
LogShipperActor spawn_log_shipper(const Place& place, const BuildName& build, fs::path spool,
                                  std::uint64_t spool_limit);

/// The same two under kinds of their own, which the meters and the doctor don't take for a log's.
LogWriterActor spawn_artifact_writer(const Place& place, std::shared_ptr<LogStore> store,
                                     const BuildName& build, std::uint64_t limit);
LogShipperActor spawn_artifact_shipper(const Place& place, const BuildName& build, fs::path spool,
                                       std::uint64_t spool_limit);

}  // namespace drover
