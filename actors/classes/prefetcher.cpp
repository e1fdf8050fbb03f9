#include "actors/classes/prefetcher.hpp"

#include <algorithm>

#include "actors/platform/diagnostics.hpp"
#include "config/limits.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t early_want_limit = 2 * limits::class_path_files;
/// So much of a wanted entry counts as the answer. The rest follows as a hint.
constexpr std::uint64_t answer_size = 256 * kibibyte;

}  // namespace

Prefetcher::Prefetcher(std::shared_ptr<JarStore> store, PrefetchMode mode, Outlets outlets)
    : store_(std::move(store)),
      mode_(mode),
      send_(outlets.send),
      lanes_(store_->bytes_in_flight(),
             {.send = std::move(outlets.send),
              .later = std::move(outlets.later),
              .hint_sent = [this](const Span& span) { note_hint(span); },
              .jar_settled = [this](const Digest& digest) { warming_.erase(digest); }}) {}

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
  for (const auto lane : {Lanes::answers, Lanes::outlines, Lanes::hinted, Lanes::awaited}) {
    drop_ungranted(lane);
  }
  std::erase_if(unused_hints_, [&](const auto& jar) { return !is_granted(jar.first); });
}

void Prefetcher::warm(const std::vector<ClassPath>& class_paths) {
  for (const ClassPath& class_path : class_paths) {
    for (const ClassPathFile& file : class_path.files) {
      if (warming_.size() < Lanes::span_limit && warming_.insert(file.digest).second &&
          lanes_.is_connected()) {
        push_whole(file.digest);
      }
    }
  }
}

void Prefetcher::cool() {
  warming_.clear();
  drop_ungranted(Lanes::background);
}

void Prefetcher::disconnect() {
  lanes_.disconnect();
  early_wants_.clear();
}

void Prefetcher::receive(const CacheHolds& message) {
  lanes_.connect(message);
  early_wants_.clear();
  for (auto& [build, granted] : grants_) {
    push(granted);
  }
  for (const Digest& digest : std::set(warming_)) {
    push_whole(digest);
  }
}

void Prefetcher::receive(const JarDropped& message) {
  if (lanes_.forget(message.digest)) {
    store_->doubt(message.digest);  // It may have arrived damaged.
  }
  warming_.erase(message.digest);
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
  counts_.round_trips += lanes_.is_held(message.digest, wanted) ? 0 : 1;
  const auto index = jar->entry_at(wanted.begin);
  const std::uint64_t entry_end = index ? jar->entry(*index).extent.end : wanted.end;
  wanted.end = std::max(wanted.end, std::min(entry_end, wanted.begin + answer_size));
  lanes_.append(Lanes::answers, {jar, wanted});
  // The JVM can work on the answer while its hints are sought.
  lanes_.send_batch();
  if (mode_ != PrefetchMode::off) {
    for (auto& [build, granted] : grants_) {
      if (granted.hints) {
        // The latest hints are about what the JVM is doing now.
        lanes_.prepend(Lanes::hinted, granted.hints->after(message.digest, wanted.begin));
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
    lanes_.append(Lanes::awaited, {jar, {0, jar->size()}});
  }
}

void Prefetcher::receive(const BytesStored& message) { lanes_.stored(message.sequence); }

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
                  .connected = lanes_.is_connected(),
                  .queued_spans = lanes_.queued_spans(),
                  .warming_jars = warming_.size(),
                  .bytes_in_flight = lanes_.window().in_flight(),
                  .background_window = lanes_.window().background_size()};
  summary.counts.bytes_sent = lanes_.bytes_sent();
  for (auto next = grants_.begin(); next != grants_.end();
       next = grants_.upper_bound(next->first)) {
    ++summary.builds;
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
    send_(JarUnavailable{digest, jar.error().what()});
    return nullptr;
  }
  return jar.value();
}

void Prefetcher::push(Granted& granted) {
  granted.hints.reset();
  const auto is_held = [&](const ClassPathFile& file) {
    return lanes_.is_held(file.digest, {0, file.size});
  };
  if (!lanes_.is_connected() || std::ranges::all_of(granted.files, is_held)) {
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
    send_(JarOutline{{file.digest, jar->size(), outline}});
    for (const ByteRange& range : outline) {
      lanes_.append(Lanes::outlines, {jar, range});
    }
    if (mode_ == PrefetchMode::full) {
      lanes_.append(Lanes::background, {jar, whole.front()});
    }
  }
  // The JVM can boot while the first hints are sought.
  while (!lanes_.is_empty(Lanes::outlines) && lanes_.send_batch()) {
  }
  if (mode_ != PrefetchMode::off) {
    // These go behind what a build's earlier steps need.
    for (Span& span :
         granted.hints.emplace(std::move(jars)).at_start(granted.main, profile_of(granted))) {
      lanes_.append(Lanes::hinted, std::move(span));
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
    lanes_.append(Lanes::background, {jar, {0, jar->size()}});
  } else {
    warming_.erase(digest);
  }
}

void Prefetcher::drop_ungranted(Lanes::Lane lane) {
  lanes_.keep_only(lane, [this](const Digest& digest) { return is_granted(digest); });
}

void Prefetcher::postpone(Want want) {
  if (early_wants_.size() == early_want_limit) {
    early_wants_.erase(early_wants_.begin(), early_wants_.begin() + early_want_limit / 2);
  }
  early_wants_.push_back(std::move(want));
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
