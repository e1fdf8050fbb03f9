// Gets the bytes that the prefetcher has chosen to one agent: the most urgent lane first, in
// batches, as the window allows. It remembers what the cache holds, so no byte travels twice.
#pragma once

#include <array>
#include <functional>
#include <map>

#include "actors/classes/hints.hpp"
#include "actors/classes/range_set.hpp"
#include "actors/classes/send_window.hpp"

namespace drover {

class Lanes {
 public:
  /// In order of urgency. `awaited` is for whole jars that a step waits for.
  enum Lane : std::uint8_t { answers, outlines, hinted, awaited, background, lane_count };

  /// What doesn't fit is dropped, and costs a request later. The lanes of answers and whole jars
  /// fill up only if a cache asks for far more than any JVM can wait for.
  static constexpr std::size_t span_limit = 50'000;

  struct Outlets {
    std::function<void(FromPrefetch)> send;
    std::function<void(std::function<void()>)> later;
    /// Some of a span in the hinted lane has left.
    std::function<void(const Span&)> hint_sent;
    /// A jar in the background lane has left in full, or a jar can't be read.
    std::function<void(const Digest&)> jar_settled;
  };

  /// `in_flight_everywhere` counts for all agents together.
  Lanes(std::atomic<std::uint64_t>& in_flight_everywhere, Outlets outlets)
      : outlets_(std::move(outlets)), window_(in_flight_everywhere) {}

  /// Starts afresh from what the cache says.
  void connect(const CacheHolds& holds);
  void disconnect();
  bool is_connected() const { return connected_; }

  /// Whether the cache has these bytes, or has been sent them.
  bool is_held(const Digest& digest, ByteRange range) const;
  /// The cache has dropped a jar, so no more of it is sent. False if it held none of it.
  bool forget(const Digest& digest);

  void append(Lane lane, Span span);
  void prepend(Lane lane, std::vector<Span> spans);
  void keep_only(Lane lane, const std::function<bool(const Digest&)>& is_kept);
  bool is_empty(Lane lane) const { return lanes_[lane].empty(); }

  /// Sends from the most urgent lane without waiting for a turn. False if nothing can leave.
  bool send_batch();
  /// Takes back the credit for the batches up to this one.
  void stored(std::uint64_t sequence);

  std::size_t queued_spans() const;
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  const SendWindow& window() const { return window_; }

 private:
  /// Sends one batch a turn, so that a request that arrives meanwhile goes first.
  void pump();
  void fill(JarBytes& batch, Lane lane);

  Outlets outlets_;
  SendWindow window_;
  bool connected_ = false;
  bool pumping_ = false;
  std::map<Digest, RangeSet> held_;
  std::array<std::deque<Span>, lane_count> lanes_;
  std::uint64_t bytes_sent_ = 0;
};

}  // namespace drover
