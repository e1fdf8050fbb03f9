#include "actors/classes/prefetcher.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "config/limits.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// What doesn't fit is dropped, and costs a request later. The lanes of answers and whole jars
/// fill up only if a cache asks for far more than any JVM can wait for.
constexpr std::size_t lane_limit = 50'000;
constexpr std::size_t early_want_limit = 2 * limits::class_path_files;
/// So much of a wanted entry counts as the answer. The rest follows as a hint.
constexpr std::uint64_t answer_size = 256 * kibibyte;
/// What a piece's heading takes in a message.
constexpr std::uint64_t piece_overhead = 64;

}  // namespace

Prefetcher::Prefetcher(std::shared_ptr<JarStore> store, PrefetchMode mode, Outlets outlets)
    : store_(std::move(store)),
      mode_(mode),
      outlets_(std::move(outlets)),
      window_(store_->bytes_in_flight()) {}

void Prefetcher::grant(BuildId build, const std::vector<ClassPath>& class_paths,
                       const std::vector<std::string>& mains) {
  if (grants_.contains(build)) {
    return;
  }
  for (std::size_t index = 0; index < class_paths.size(); ++index) {
    const std::string main = index < mains.size() ? mains[index] : "";
    push(grants_.emplace(build, Granted{class_paths[index].files, main})->second);
  }
  for (const Want& want : std::exchange(early_wants_, {})) {
    std::visit([this](const auto& message) { receive(message); }, want);
  }
}

void Prefetcher::revoke(BuildId build) {
  grants_.erase(build);
  for (const Lane lane : {answers, outlines, hinted, awaited}) {
    std::erase_if(lanes_[lane], [&](const Span& span) { return !is_granted(span.jar->digest()); });
  }
}

void Prefetcher::disconnect() {
  connected_ = false;
  window_.reset();
  held_.clear();
  lanes_ = {};
  early_wants_.clear();
}

void Prefetcher::receive(const CacheHolds& message) {
  disconnect();
  connected_ = true;
  std::size_t count = 0;
  for (const JarRanges& jar : message.jars) {
    for (const ByteRange& range : jar.ranges) {
      if (++count <= CacheHolds::range_limit) {
        held_[jar.digest].add(range);
      }
    }
  }
  for (auto& [build, granted] : grants_) {
    push(granted);
  }
}

void Prefetcher::receive(const JarDropped& message) {
  held_.erase(message.digest);
  for (auto& lane : lanes_) {
    std::erase_if(lane, [&](const Span& span) { return span.jar->digest() == message.digest; });
  }
  for (auto& [build, granted] : grants_) {
    if (std::ranges::count(granted.files, message.digest, &ClassPathFile::digest) > 0) {
      push(granted);
    }
  }
  // Whatever a step had asked for is gone too, and it won't ask again.
  if (is_granted(message.digest)) {
    receive(WantJar{message.digest});
  }
}

void Prefetcher::receive(const WantBytes& message) {
  if (!is_granted(message.digest)) {
    return postpone(message);
  }
  const auto jar = open(message.digest);
  ByteRange wanted = message.range;
  if (!jar || wanted.begin >= wanted.end || wanted.end > jar->size()) {
    return;
  }
  ++requests_;
  const auto index = jar->entry_at(wanted.begin);
  const std::uint64_t entry_end = index ? jar->entry(*index).extent.end : wanted.end;
  wanted.end = std::max(wanted.end, std::min(entry_end, wanted.begin + answer_size));
  enqueue(answers, {jar, wanted});
  // The JVM can work on the answer while its hints are sought.
  send_batch();
  if (mode_ != PrefetchMode::off) {
    for (auto& [build, granted] : grants_) {
      if (granted.hints) {
        enqueue_hints(granted.hints->after(message.digest, wanted.begin));
      }
    }
  }
}

void Prefetcher::receive(const WantJar& message) {
  if (!is_granted(message.digest)) {
    return postpone(message);
  }
  if (const auto jar = open(message.digest)) {
    ++requests_;
    enqueue(awaited, {jar, {0, jar->size()}});
  }
}

void Prefetcher::receive(const BytesStored& message) {
  window_.stored(message.sequence, SendWindow::Clock::now());
  pump();
}

Prefetcher::Summary Prefetcher::summary() const {
  Summary summary{.connected = connected_,
                  .requests = requests_,
                  .bytes_sent = bytes_sent_,
                  .bytes_in_flight = window_.in_flight(),
                  .background_window = window_.background_size()};
  for (auto next = grants_.begin(); next != grants_.end();
       next = grants_.upper_bound(next->first)) {
    ++summary.builds;
  }
  for (const auto& lane : lanes_) {
    summary.queued_spans += lane.size();
  }
  return summary;
}

bool Prefetcher::is_granted(const Digest& digest) const {
  return std::ranges::any_of(grants_, [&](const auto& grant) {
    const auto& files = grant.second.files;
    return std::ranges::find(files, digest, &ClassPathFile::digest) != files.end();
  });
}

std::shared_ptr<const JarAnalysis> Prefetcher::open(const Digest& digest) {
  const auto jar = attempt([&] { return store_->analysis_of(digest); });
  if (!jar) {
    outlets_.send(JarUnavailable{digest, jar.error().what()});
    return nullptr;
  }
  return jar.value();
}

void Prefetcher::push(Granted& granted) {
  granted.hints.reset();
  const auto is_held = [&](const ClassPathFile& file) {
    const auto held = held_.find(file.digest);
    return held != held_.end() && held->second.covers({0, file.size});
  };
  if (!connected_ || std::ranges::all_of(granted.files, is_held)) {
    return;
  }
  std::vector<std::shared_ptr<const JarAnalysis>> jars;
  for (const ClassPathFile& file : granted.files) {
    const auto jar = open(file.digest);
    if (!jar) {
      continue;
    }
    jars.push_back(jar);
    if (is_held(file)) {
      continue;
    }
    // A class folder is unpacked before the JVM starts, so all of it is its outline.
    const std::vector<ByteRange> whole{{0, jar->size()}};
    const auto& outline = file.is_folder ? whole : jar->outline();
    outlets_.send(JarOutline{{file.digest, jar->size(), outline}});
    for (const ByteRange& range : outline) {
      enqueue(outlines, {jar, range});
    }
    if (mode_ == PrefetchMode::full) {
      enqueue(background, {jar, whole.front()});
    }
  }
  // The JVM can boot while the first hints are sought.
  while (!lanes_[outlines].empty() && send_batch()) {
  }
  if (mode_ != PrefetchMode::off) {
    enqueue_hints(granted.hints.emplace(std::move(jars)).at_start(granted.main));
  }
}

void Prefetcher::enqueue(Lane lane, Span span) {
  if (connected_ && lanes_[lane].size() < lane_limit) {
    lanes_[lane].push_back(std::move(span));
    pump();
  }
}

void Prefetcher::enqueue_hints(std::vector<Span> spans) {
  // The latest hints are about what the JVM is doing now.
  auto& lane = lanes_[hinted];
  lane.insert(lane.begin(), std::move_iterator(spans.begin()), std::move_iterator(spans.end()));
  lane.resize(std::min(lane.size(), lane_limit));
  pump();
}

void Prefetcher::postpone(Want want) {
  if (early_wants_.size() == early_want_limit) {
    early_wants_.erase(early_wants_.begin(), early_wants_.begin() + early_want_limit / 2);
  }
  early_wants_.push_back(std::move(want));
}

void Prefetcher::pump() {
  if (!std::exchange(pumping_, true)) {
    outlets_.later([this] {
      pumping_ = false;
      if (send_batch()) {
        pump();
      }
    });
  }
}

bool Prefetcher::send_batch() {
  const auto lane = std::ranges::find_if_not(lanes_, &std::deque<Span>::empty);
  const bool is_bulk = lane - lanes_.begin() >= awaited;
  if (!connected_ || lane == lanes_.end() || !window_.is_open(is_bulk)) {
    return false;
  }
  JarBytes batch{.compressed = !is_bulk, .requested = lane - lanes_.begin() == answers};
  fill(batch, *lane);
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

void Prefetcher::fill(JarBytes& batch, std::deque<Span>& lane) {
  while (!lane.empty() && batch.bytes.size() < JarBytes::size_limit) {
    Span& span = lane.front();
    const Digest digest = span.jar->digest();
    RangeSet& held = held_[digest];
    auto gap = held.first_gap(span.range);
    if (!gap) {
      lane.pop_front();
      continue;
    }
    gap->end = std::min(gap->end, gap->begin + JarBytes::size_limit - batch.bytes.size());
    const auto bytes = attempt([&] { return span.jar->read(*gap); });
    if (!bytes) {
      outlets_.send(JarUnavailable{digest, bytes.error().what()});
      lane.pop_front();
      continue;
    }
    if (batch.pieces.empty() || batch.pieces.back().digest != digest) {
      batch.pieces.push_back({digest, span.jar->size()});
    }
    batch.pieces.back().ranges.push_back(*gap);
    batch.bytes += bytes.value();
    held.add(*gap);
  }
}

}  // namespace drover
