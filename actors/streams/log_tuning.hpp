// The sizes and delays of the log protocol. Tests shrink them, so that small logs reach every case.
#pragma once

#include "messages/log.hpp"

namespace drover {

using SteadyTime = std::chrono::steady_clock::time_point;

struct LogTuning {
  std::uint64_t chunk_size = chunk_size_limit;
  /// Every log may have this much on its way to the disk.
  std::uint64_t least_window = 256 * kibibyte;
  /// One with a backlog may borrow this much more. It is counted unpacked, and so is far above the
  /// 625 kB that fill 100 Mbit/s for 50 ms.
  std::uint64_t extra_window = 4 * mebibyte;
  /// Bounds what the agent's other messages may have to wait behind. A log that moves fast gets
  /// twice this, so that its two ends don't wait for each other.
  std::uint64_t wire_bytes_in_flight = 2 * mebibyte;
  std::size_t chunks_in_flight = 64;

  /// `batched` syncs when this much waits, or when anything has waited this long.
  std::uint64_t batch_size = 16 * mebibyte;
  Duration batch_time = std::chrono::seconds(15);
  /// A staged log goes home in steps, so that it never keeps a thread for long.
  std::uint64_t copy_size = 8 * mebibyte;

  Duration shortest_retry{50};
  Duration longest_retry = std::chrono::seconds(2);
  /// A shipper that waits this long for a word from its writer opens the log again.
  Duration patience = std::chrono::seconds(10);
};

}  // namespace drover
