// The streams of bytes that go up from an attempt to the master. All kinds share one spool format,
// one shipper, one writer and one protocol, which log.hpp describes.
#pragma once

#include <array>
#include <vector>

#include "messages/job.hpp"

namespace drover {

enum class StreamKind : std::uint8_t { log, artifacts, report };
constexpr std::array stream_kinds{StreamKind::log, StreamKind::artifacts, StreamKind::report};

constexpr auto names(StreamKind) {
  return std::to_array<std::string_view>({"log", "artifacts", "report"});
}

inline std::vector<StreamKind> streams_of(const Work& work) {
  std::vector streams{StreamKind::log};
  if (!work.artifacts.empty()) {
    streams.push_back(StreamKind::artifacts);
  }
  if (!work.tests.empty()) {
    streams.push_back(StreamKind::report);
  }
  return streams;
}

template <class T>
struct PerStream {
  std::array<T, stream_kinds.size()> items{};

  T& operator[](StreamKind kind) { return items.at(static_cast<std::size_t>(kind)); }
  const T& operator[](StreamKind kind) const { return items.at(static_cast<std::size_t>(kind)); }
  bool operator==(const PerStream&) const = default;

  static_assert(stream_kinds.size() == 3, "list them all");
  DROVER_WIRE(PerStream, items[0], items[1], items[2])
};

}  // namespace drover
