// The values of the log protocol.
//
// The byte at an offset never changes, so any message may be repeated, and whatever a broken
// connection or a crash swallows is put right by the next OpenLog and its ResumeLog.
#pragma once

#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

/// What a follower may read now. It reads the file itself; nothing is buffered for it.
struct LogExtent {
  /// A staged log moves, so this may be gone or too short by the time it is read: ask again.
  std::string file;
  ByteOffset readable{};
  bool is_final = false;  ///< The log will not grow.
};

/// The bytes from `offset` up to the next mark were printed this long after the spool began.
struct TimeMark {
  ByteOffset offset{};
  Duration elapsed{};

  bool operator==(const TimeMark&) const = default;
  DROVER_WIRE(TimeMark, offset, elapsed)
};

/// The most that one chunk may carry, once unpacked.
constexpr std::uint64_t chunk_size_limit = 512 * kibibyte;
constexpr std::size_t chunk_mark_limit = 1024;

/// The shipper says what its spool holds.
struct OpenLog {
  ByteOffset first{};
  ByteOffset end{};
  /// All before this was freed because a writer called it durable. It is `first`, unless the agent
  /// has lost power since, which removes files too.
  ByteOffset freed{};

  DROVER_WIRE(OpenLog, first, end, freed)
};

struct LogChunk {
  ByteOffset offset{};
  ByteOffset spool_end{};  ///< Tells the writer how much credit would be of use.
  bool is_packed = false;  ///< With zstd.
  std::string bytes;
  std::vector<TimeMark> marks;

  // The bytes go last: a field after them would make the outbox grow, which copies them.
  DROVER_WIRE(LogChunk, offset, spool_end, is_packed, marks, bytes)
};

/// Asks for a sync as soon as the log is written up to `offset`, whatever its policy.
struct FlushLog {
  ByteOffset offset{};

  DROVER_WIRE(FlushLog, offset)
};

/// The writer says where to go on, in answer to OpenLog or after a failure. It voids all credit,
/// and a LogAck follows.
struct ResumeLog {
  ByteOffset offset{};

  DROVER_WIRE(ResumeLog, offset)
};

struct LogAck {
  ByteOffset written{};
  ByteOffset durable{};  ///< The spool may be freed up to here.
  ByteOffset credit{};   ///< The shipper may send up to here.
  /// Spent writing since the last one. It lets the shipper tell a slow master from a slow link.
  std::chrono::microseconds busy{};

  DROVER_WIRE(LogAck, written, durable, credit, busy)
};

}  // namespace drover
