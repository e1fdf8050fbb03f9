// Gets the bytes that prefetch has chosen to one agent: the most urgent lane first, in batches, as
// the window allows. It remembers what the cache holds, so no byte travels twice.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <set>

#include "actors/blobs/range_set.hpp"
#include "actors/blobs/send_window.hpp"
#include "actors/node/worker.hpp"
#include "messages/blob.hpp"

namespace drover {

/// Bytes of one of the master's blobs.
struct Span {
  BlobRef blob;
  ByteRange range;
};

class Lanes {
 public:
  /// In order of urgency. The last three carry whole blobs: those that a build waits for, those
  /// that it is likely to ask for, and those for later builds.
  enum Lane : std::uint8_t { answers, outlines, hinted, awaited, expected, background, lane_count };

  /// Of parts of blobs, in each lane. What doesn't fit is dropped, and costs a request later.
  static constexpr std::size_t span_limit = 50'000;

  struct Outlets {
    std::function<void(FromPrefetch)> send;
    /// Some of a span in the hinted lane has left.
    std::function<void(const Span&)> hint_sent;
    /// A blob in the background lane has left in full, or a blob can't be read.
    std::function<void(const Digest&)> blob_settled;
  };

  /// `in_flight_everywhere` counts for all agents together. Blobs are read on `disk`.
  Lanes(std::atomic<std::uint64_t>& in_flight_everywhere, Executor& disk, Turn turn,
        Outlets outlets)
      : outlets_(std::move(outlets)),
        window_(in_flight_everywhere),
        turn_(turn),
        reader_(disk, std::move(turn)) {}

  /// Starts afresh from what the cache says.
  void connect(const CacheHolds& holds);
  void disconnect();
  bool is_connected() const { return connected_; }

  /// Whether the cache has these bytes, or has been sent them.
  bool is_held(const Digest& digest, ByteRange range) const;
  void note_held(const Digest& digest, std::uint64_t size);
  /// The cache has dropped a blob, so no more of it is sent. False if it held none of it.
  bool forget(const Digest& digest);

  void append(Lane lane, Span span);
  void prepend(Lane lane, std::vector<Span> spans);
  /// A lane takes each blob once, so these are bounded by what the agent has been granted.
  void append_whole(Lane lane, const BlobRef& blob);
  void keep_only(Lane lane, const std::function<bool(const Digest&)>& is_kept);

  /// Takes back the credit for the batches up to this one.
  void stored(std::uint64_t sequence);

  std::size_t queued_spans() const;
  std::uint64_t bytes_sent() const { return bytes_sent_; }
  const SendWindow& window() const { return window_; }

 private:
  /// One batch is read at a time, so that a request that arrives meanwhile goes next.
  void pump();
  void read_next();
  /// Takes a batch's worth off the lane, and counts it as held.
  std::vector<Span> take(Lane lane);
  void send(BlobBytes batch, Lane lane);

  Outlets outlets_;
  SendWindow window_;
  Turn turn_;
  Worker reader_;
  bool connected_ = false;
  bool pumping_ = false;
  std::map<Digest, RangeSet> held_;
  std::array<std::deque<Span>, lane_count> lanes_;
  std::array<std::set<Digest>, lane_count> whole_blobs_;
  std::uint64_t bytes_sent_ = 0;
  Lifetime connection_;
};

}  // namespace drover
