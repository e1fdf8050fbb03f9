#include "actors/classes/lanes.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// What a piece's heading takes in a message.
constexpr std::uint64_t piece_overhead = 64;

}  // namespace

void Lanes::connect(const CacheHolds& holds) {
  disconnect();
  connected_ = true;
  std::size_t count = 0;
  for (const JarRanges& jar : holds.jars) {
    for (const ByteRange& range : jar.ranges) {
      if (++count <= CacheHolds::range_limit) {
        held_[jar.digest].add(range);
      }
    }
  }
}

void Lanes::disconnect() {
  connected_ = false;
  window_.reset();
  held_.clear();
  lanes_ = {};
}

bool Lanes::is_held(const Digest& digest, ByteRange range) const {
  const auto held = held_.find(digest);
  return held != held_.end() && held->second.covers(range);
}

bool Lanes::forget(const Digest& digest) {
  for (auto& lane : lanes_) {
    std::erase_if(lane, [&](const Span& span) { return span.jar->digest() == digest; });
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

void Lanes::keep_only(Lane lane, const std::function<bool(const Digest&)>& is_kept) {
  std::erase_if(lanes_[lane], [&](const Span& span) { return !is_kept(span.jar->digest()); });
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
    outlets_.later([this] {
      pumping_ = false;
      if (send_batch()) {
        pump();
      }
    });
  }
}

bool Lanes::send_batch() {
  const auto lane = static_cast<Lane>(std::ranges::find_if_not(lanes_, &std::deque<Span>::empty) -
                                      lanes_.begin());
  const bool is_bulk = lane >= awaited;
  if (!connected_ || lane == lane_count || !window_.is_open(is_bulk)) {
    return false;
  }
  JarBytes batch{.compressed = !is_bulk, .requested = lane == answers};
  fill(batch, lane);
  if (batch.pieces.empty()) {
    return true;
  }
  // Directories and the names in local headers shrink well. The bulk of a jar is deflated already.
  if (batch.compressed) {
    batch.bytes = compress(batch.bytes);
  }
  bytes_sent_ += batch.bytes.size();
  batch.sequence = window_.sent(batch.bytes.size() + piece_overhead * batch.pieces.size(), is_bulk,
                                SendWindow::Clock::now());
  outlets_.send(std::move(batch));
  return true;
}

void Lanes::fill(JarBytes& batch, Lane lane) {
  // A JVM hops between its jars, but a batch has one piece for each, to be stored in one go.
  std::map<Digest, std::pair<JarRanges, std::string>> pieces;
  std::deque<Span>& spans = lanes_[lane];
  for (std::uint64_t room = JarBytes::size_limit; !spans.empty() && room > 0;) {
    const Span& span = spans.front();
    const Digest digest = span.jar->digest();
    RangeSet& held = held_[digest];
    auto gap = held.first_gap(span.range);
    if (!gap) {
      if (lane == background) {
        outlets_.jar_settled(digest);
      }
      spans.pop_front();
      continue;
    }
    gap->end = std::min(gap->end, gap->begin + room);
    const auto bytes = attempt([&] { return span.jar->read(*gap); });
    if (!bytes) {
      outlets_.send(JarUnavailable{digest, bytes.error().what()});
      outlets_.jar_settled(digest);
      spans.pop_front();
      continue;
    }
    auto& [piece, content] =
        pieces.try_emplace(digest, JarRanges{digest, span.jar->size()}, "").first->second;
    if (!piece.ranges.empty() && piece.ranges.back().end == gap->begin) {
      piece.ranges.back().end = gap->end;
    } else {
      piece.ranges.push_back(*gap);
    }
    content += bytes.value();
    room -= gap->size();
    held.add(*gap);
    if (lane == hinted) {
      outlets_.hint_sent(span);
    }
  }
  for (auto& [digest, piece] : pieces) {
    batch.pieces.push_back(std::move(piece.first));
    batch.bytes += piece.second;
  }
}

}  // namespace drover
