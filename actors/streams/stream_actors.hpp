// Starts the two ends of a stream. messages/log_actors.hpp says what they answer.
//
// Each kind of stream gives its actors kinds of their own, so that the meters and the doctor don't
// take them for a log's.
#pragma once

#include "actors/node/actor.hpp"
#include "actors/streams/writer/log_store.hpp"
#include "messages/log_actors.hpp"

namespace drover {

/// `policy` and `limit` are the job's, and hold only for a log. The writer takes up whatever an
/// earlier one left, and looks for it in a bucket too unless the stream `is_new`.
LogWriterActor spawn_writer(const Place& place, StreamKind stream, std::shared_ptr<LogStore> store,
                            const AttemptName& attempt, LogPolicy policy, std::uint64_t limit,
                            bool is_new = false);

/// The spool need not exist yet.
LogShipperActor spawn_shipper(const Place& place, StreamKind stream, const AttemptName& attempt,
                              fs::path spool, std::uint64_t spool_limit);

}  // namespace drover
