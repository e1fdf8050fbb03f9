// The two ends of a stream, such as a log: the shipper on the agent and the writer on the master.
#pragma once

#include <string>

#include "messages/attempt.hpp"
#include "messages/interface.hpp"
#include "messages/log.hpp"
#include "messages/stream.hpp"

namespace drover {

/// Asks how far the log has got.
struct GetLog {};

/// Is answered once there is something to read past `offset`, when the log is sealed, or after a
/// few seconds, so that followers who have gone don't pile up.
struct AwaitLog {
  ByteOffset offset{};
};

/// Ends the log once it has at least `size` bytes, and is answered when all of it is durable.
/// A size of zero takes the log as it stands, and overrides an earlier request. If the answer's
/// `durable` is less than `size`, the rest is beyond recovery and its `trouble` says why.
struct SealLog {
  ByteOffset size{};
};

/// An operator asks for a sync of the log as it stands. It never cancels a shipper's FlushLog.
struct SyncLogNow {};

using LogWriterActor =
    Interface<Answers<GetLog, LogStatus>, Answers<AwaitLog, LogExtent>, Answers<SealLog, LogStatus>,
              Takes<SyncLogNow>, Takes<OpenLog>, Takes<LogChunk>, Takes<FlushLog>>;

/// An attempt's writers. Null for a stream that it lacks.
using Writers = PerStream<LogWriterActor>;

/// Names the writer, anew on each connection and after its restart. Null while there is none.
struct ShipTo {
  LogWriterActor writer;
};

/// The keeper has appended to the spool.
struct SpoolGrew {};

using LogShipperActor = Interface<Takes<ShipTo>, Takes<SpoolGrew>, Takes<ResumeLog>, Takes<LogAck>>;

using LogMessagesToMaster = WireList<OpenLog, LogChunk, FlushLog>;
using LogMessagesToAgent = WireList<ResumeLog, LogAck>;

}  // namespace drover
