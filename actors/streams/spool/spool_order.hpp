// What a shipper's state asks of its spool, and what it hears back.
#pragma once

#include <optional>

#include "messages/log.hpp"

namespace drover {

/// Frees, looks and reads, in that order.
struct SpoolOrder {
  ByteOffset free_before{};
  ByteOffset read_from{};
  std::uint64_t read_limit = 0;  ///< Zero to read nothing.
  bool pack = false;
  bool check_disk = false;
};

struct SpoolReport {
  ByteOffset first{};
  ByteOffset end{};
  ByteOffset freed{};  ///< As in OpenLog.
  std::optional<LogChunk> chunk;
  std::uint64_t chunk_size = 0;  ///< Before it was packed.
  bool is_disk_full = false;     ///< Or nearly. False unless the order asked.
};

}  // namespace drover
