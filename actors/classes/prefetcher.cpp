#include "actors/classes/prefetcher.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "actors/platform/diagnostics.hpp"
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
  std::erase_if(unused_hints_, [&](const auto& jar) { return !is_granted(jar.first); });
}

void Prefetcher::warm(const std::vector<ClassPath>& class_paths) {
  for (const ClassPath& class_path : class_paths) {
    for (const ClassPathFile& file : class_path.files) {
      if (warming_.size() < lane_limit && warming_.insert(file.digest).second && connected_) {
        push_whole(file.digest);
      }
    }
  }
}

void Prefetcher::cool() {
  warming_.clear();
  std::erase_if(lanes_[background],
                [&](const Span& span) { return !is_granted(span.jar->digest()); });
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
  for (const Digest& digest : std::set(warming_)) {
    push_whole(digest);
  }
}

void Prefetcher::receive(const JarDropped& message) {
  if (held_.erase(message.digest) > 0) {
    store_->doubt(message.digest);  // It may have arrived damaged.
  }
  warming_.erase(message.digest);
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
  ++counts_.requests;
  counts_.round_trips += held_[message.digest].covers(wanted) ? 0 : 1;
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
    ++counts_.requests;
    enqueue(awaited, {jar, {0, jar->size()}});
  }
}

void Prefetcher::receive(const BytesStored& message) {
  window_.stored(message.sequence, SendWindow::Clock::now());
  pump();
}

void Prefetcher::receive(const JvmReads& message) {
  const Granted* granted = grant_of(message);
  if (granted == nullptr || message.entries.size() > JvmReads::limit) {
    return;
  }
  const auto learned = attempt([&] {
    std::vector<std::shared_ptr<const JarAnalysis>> jars;
    for (const Digest& digest : message.jars) {
      jars.push_back(store_->analysis_of(digest));
    }
    Profile run;
    for (const auto& [jar, offset] : message.entries) {
      if (const auto index = jar < jars.size() ? jars[jar]->entry_at(offset) : std::nullopt) {
        run.push_back(jars[jar]->entry(*index).name);
        if (auto& unused = unused_hints_[message.jars[jar]];
            *index < unused.size() && unused[*index]) {
          unused[*index] = false;
          ++counts_.hints_used;
        }
      }
    }
    if (mode_ == PrefetchMode::full && !run.empty()) {
      store_->profiles().learn(granted->main, run);
      ++counts_.profiles_learned;
    }
  });
  if (!learned) {
    report_warning("cannot keep the profile of {}: {}", printable(granted->main),
                   learned.error().what());
  }
}

Prefetcher::Summary Prefetcher::summary() const {
  Summary summary{.counts = counts_,
                  .connected = connected_,
                  .warming_jars = warming_.size(),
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

const Prefetcher::Granted* Prefetcher::grant_of(const JvmReads& reads) const {
  const Granted* found = nullptr;
  for (const auto& [build, granted] : grants_) {
    // The names differ if the job's has a variable in it.
    if (std::ranges::equal(granted.files, reads.jars, {}, &ClassPathFile::digest) &&
        (granted.main == reads.main ||
         (found == nullptr && granted.main.find('$') != std::string::npos))) {
      found = &granted;
    }
  }
  return found;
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
    // These go behind what a build's earlier steps need.
    for (Span& span :
         granted.hints.emplace(std::move(jars)).at_start(granted.main, profile_of(granted))) {
      enqueue(hinted, std::move(span));
    }
  }
}

Profile Prefetcher::profile_of(const Granted& granted) {
  if (mode_ != PrefetchMode::full) {
    return {};
  }
  auto profile = attempt([&] { return store_->profiles().find(granted.main); });
  if (!profile || profile.value().empty()) {
    return {};
  }
  ++counts_.profiles_applied;
  return std::move(profile.value());
}

void Prefetcher::push_whole(const Digest& digest) {
  if (const auto jar = open(digest)) {
    enqueue(background, {jar, {0, jar->size()}});
  } else {
    warming_.erase(digest);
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
  fill(batch, static_cast<Lane>(lane - lanes_.begin()));
  if (batch.pieces.empty()) {
    return true;
  }
  // Directories and the names in local headers shrink well. The bulk of a jar is deflated already.
  if (batch.compressed) {
    batch.bytes = compress(batch.bytes);
  }
  counts_.bytes_sent += batch.bytes.size();
  batch.sequence = window_.sent(batch.bytes.size() + piece_overhead * batch.pieces.size(), is_bulk,
                                SendWindow::Clock::now());
  outlets_.send(std::move(batch));
  return true;
}

void Prefetcher::fill(JarBytes& batch, Lane lane) {
  // A JVM hops between its jars, but a batch has one piece for each, which the cache stores at
  // once.
  std::map<Digest, std::pair<JarRanges, std::string>> pieces;
  std::deque<Span>& spans = lanes_[lane];
  for (std::uint64_t room = JarBytes::size_limit; !spans.empty() && room > 0;) {
    const Span& span = spans.front();
    const Digest digest = span.jar->digest();
    RangeSet& held = held_[digest];
    auto gap = held.first_gap(span.range);
    if (!gap) {
      if (lane == background) {
        warming_.erase(digest);
      }
      spans.pop_front();
      continue;
    }
    gap->end = std::min(gap->end, gap->begin + room);
    const auto bytes = attempt([&] { return span.jar->read(*gap); });
    if (!bytes) {
      outlets_.send(JarUnavailable{digest, bytes.error().what()});
      warming_.erase(digest);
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
      note_hint(span);
    }
  }
  for (auto& [digest, piece] : pieces) {
    batch.pieces.push_back(std::move(piece.first));
    batch.bytes += piece.second;
  }
}

void Prefetcher::note_hint(const Span& span) {
  std::vector<bool>& unused = unused_hints_[span.jar->digest()];
  unused.resize(span.jar->entry_count());
  if (const auto index = span.jar->entry_at(span.range.begin); index && !unused[*index]) {
    unused[*index] = true;
    ++counts_.hints_sent;
  }
}

}  // namespace drover
