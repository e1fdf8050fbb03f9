#include "actors/blobs/lanes.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "actors/platform/file.hpp"

namespace drover {
namespace {

/// What a piece's heading takes in a message.
constexpr std::uint64_t piece_overhead = 64;

struct Reading {
  BlobBytes batch;
  std::vector<BlobUnavailable> failures;
};

std::string read_ranges(const Blob& blob, const std::vector<ByteRange>& ranges) {
  const File file(blob.file, O_RDONLY);
  std::string content;
  for (const ByteRange& range : ranges) {
    const std::string bytes = file.read_at(range.begin, range.size());
    if (bytes.size() != range.size()) {
      throw Error(Error::Kind::unavailable, "the master's copy is cut short");
    }
    content += bytes;
  }
  return content;
}

Reading read_batch(const std::vector<Span>& spans, BlobBytes batch) {
  // A JVM hops between its jars, but a batch has one piece for each, to be stored in one go.
  std::map<Digest, std::pair<BlobRef, std::vector<ByteRange>>> pieces;
  for (const auto& [blob, range] : spans) {
    auto& ranges =
        pieces.try_emplace(blob->digest, blob, std::vector<ByteRange>()).first->second.second;
    if (!ranges.empty() && ranges.back().end == range.begin) {
      ranges.back().end = range.end;
    } else {
      ranges.push_back(range);
    }
  }
  std::vector<BlobUnavailable> failures;
  for (const auto& [digest, piece] : pieces) {
    const auto content =
        result_of([&, &piece = piece] { return read_ranges(*piece.first, piece.second); });
    if (content) {
      batch.pieces.push_back({digest, piece.first->size, piece.second});
      batch.bytes += content.value();
    } else {
      failures.push_back({digest, content.error().what()});
    }
  }
  if (batch.compressed) {
    batch.bytes = compress(batch.bytes);
  }
  return {std::move(batch), std::move(failures)};
}

}  // namespace

void Lanes::connect(const CacheHolds& holds) {
  disconnect();
  connected_ = true;
  std::size_t count = 0;
  for (const BlobRanges& blob : holds.blobs) {
    for (const ByteRange& range : blob.ranges) {
      if (++count <= CacheHolds::range_limit) {
        held_[blob.digest].add(range);
      }
    }
  }
}

void Lanes::note_held(const Digest& digest, std::uint64_t size) {
  if (connected_ && held_.size() < CacheHolds::range_limit) {
    held_[digest].add({0, size});
  }
}

void Lanes::disconnect() {
  connected_ = pumping_ = false;
  connection_.renew();
  reader_.cancel();
  window_.reset();
  held_.clear();
  lanes_ = {};
  whole_blobs_ = {};
}

bool Lanes::is_held(const Digest& digest, ByteRange range) const {
  const auto held = held_.find(digest);
  return held != held_.end() && held->second.covers(range);
}

bool Lanes::forget(const Digest& digest) {
  for (std::uint8_t lane = 0; lane < lane_count; ++lane) {
    if (lane < awaited || whole_blobs_[lane].contains(digest)) {
      keep_only(static_cast<Lane>(lane), [&](const Digest& other) { return other != digest; });
    }
  }
  return held_.erase(digest) > 0;
}

void Lanes::append(Lane lane, Span span) {
  if (connected_ && lanes_[lane].size() < span_limit) {
    lanes_[lane].push_back(std::move(span));
    pump();
  }
}

void Lanes::prepend(Lane lane, std::vector<Span> spans) {
  std::deque<Span>& queued = lanes_[lane];
  queued.insert(queued.begin(), std::move_iterator(spans.begin()), std::move_iterator(spans.end()));
  queued.resize(std::min(queued.size(), span_limit));
  pump();
}

void Lanes::append_whole(Lane lane, const BlobRef& blob) {
  if (connected_ && whole_blobs_[lane].insert(blob->digest).second) {
    lanes_[lane].push_back({blob, {0, blob->size}});
    pump();
  }
}

void Lanes::keep_only(Lane lane, const std::function<bool(const Digest&)>& is_kept) {
  std::erase_if(lanes_[lane], [&](const Span& span) { return !is_kept(span.blob->digest); });
  std::erase_if(whole_blobs_[lane], std::not_fn(is_kept));
}

void Lanes::stored(std::uint64_t sequence) {
  window_.stored(sequence, SendWindow::Clock::now());
  pump();
}

std::size_t Lanes::queued_spans() const {
  std::size_t count = 0;
  for (const auto& lane : lanes_) {
    count += lane.size();
  }
  return count;
}

void Lanes::pump() {
  if (!std::exchange(pumping_, true)) {
    turn_(connection_.guard([this] { read_next(); }));  // What is being queued shares the batch.
  }
}

void Lanes::read_next() {
  std::vector<Span> spans;
  Lane lane = answers;
  while (spans.empty()) {
    lane = static_cast<Lane>(std::ranges::find_if_not(lanes_, &std::deque<Span>::empty) -
                             lanes_.begin());
    if (!connected_ || lane == lane_count || !window_.is_open(lane >= awaited)) {
      pumping_ = false;
      return;
    }
    spans = take(lane);
  }
  // Even a jar shrinks by a tenth, which is worth the time only if a build may be waiting.
  const BlobBytes heading{.compressed = lane != background,
                          .requested = lane == answers,
                          .background = lane == background};
  reader_.run([spans = std::move(spans), heading] { return read_batch(spans, heading); },
              [this, lane](Result<Reading> reading) {
                for (BlobUnavailable& failure : reading.value().failures) {
                  forget(failure.digest);
                  outlets_.blob_settled(failure.digest);
                  outlets_.send(std::move(failure));
                }
                send(std::move(reading.value().batch), lane);
                read_next();
              });
}

std::vector<Span> Lanes::take(Lane lane) {
  std::vector<Span> taken;
  std::deque<Span>& spans = lanes_[lane];
  for (std::uint64_t room = BlobBytes::size_limit; !spans.empty() && room > 0;) {
    const Span& span = spans.front();
    const Digest digest = span.blob->digest;
    RangeSet& held = held_[digest];
    auto gap = held.first_gap(span.range);
    if (!gap) {
      if (lane == background) {
        outlets_.blob_settled(digest);
      }
      whole_blobs_[lane].erase(digest);
      spans.pop_front();
      continue;
    }
    gap->end = std::min(gap->end, gap->begin + room);
    room -= gap->size();
    held.add(*gap);
    taken.push_back({span.blob, *gap});
    if (lane == hinted) {
      outlets_.hint_sent(span);
    }
  }
  return taken;
}

void Lanes::send(BlobBytes batch, Lane lane) {
  if (!batch.pieces.empty()) {
    bytes_sent_ += batch.bytes.size();
    batch.sequence = window_.sent(batch.bytes.size() + piece_overhead * batch.pieces.size(),
                                  lane >= awaited, SendWindow::Clock::now());
    outlets_.send(std::move(batch));
  }
}

}  // namespace drover
