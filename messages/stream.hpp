// The streams of bytes that go up from an attempt to the master. All kinds share one spool format,
// one shipper, one writer and one protocol, which log.hpp describes.
#pragma once

#include <array>
#include <vector>

#include "messages/job.hpp"

namespace drover {

enum class StreamKind : std::uint8_t { log, artifacts };
constexpr std::array stream_kinds{StreamKind::log, StreamKind::artifacts};

inline std::vector<StreamKind> streams_of(const Job& job) {
  return job.artifacts.empty() ? std::vector{StreamKind::log}
                               : std::vector{StreamKind::log, StreamKind::artifacts};
}

template <class T>
struct PerStream {
  std::array<T, stream_kinds.size()> items{};

  T& operator[](StreamKind kind) { return items.at(static_cast<std::size_t>(kind)); }
  const T& operator[](StreamKind kind) const { return items.at(static_cast<std::size_t>(kind)); }
  static_assert(stream_kinds.size() == 2, "list them all");
  DROVER_WIRE(PerStream, items[0], items[1])
};

}  // namespace drover
