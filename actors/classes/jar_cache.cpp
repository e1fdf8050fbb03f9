#include "actors/classes/jar_cache.hpp"

#include <algorithm>

#include "actors/platform/compression.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {

bool JarCache::Jar::can_be_opened() const {
  return outline && std::ranges::all_of(*outline, [&](const ByteRange& range) {
           return file.present().covers(range);
         });
}

JarCache::JarCache(fs::path folder, Outlets outlets)
    : folder_(std::move(folder)), outlets_(std::move(outlets)) {}

void JarCache::load() {
  fs::create_directories(folder_);
  for (const fs::path& path : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    const auto digest = Digest::from_hex(path.filename().string());
    const auto take_up = [&] {
      jars_.emplace(*digest,
                    Jar{.file = CachedJar::load(path), .last_use = Usage::last_use_of(path)});
    };
    if (!digest || !attempt(take_up)) {
      remove_tree(path);
    }
  }
}

CacheHolds JarCache::holdings() const {
  CacheHolds holds;
  std::size_t count = 0;
  // Whole jars come first, as they save the most for each range.
  for (const bool complete : {true, false}) {
    for (const auto& [digest, jar] : jars_) {
      std::vector<ByteRange> ranges = jar.file.present().ranges();
      if (jar.file.is_complete() == complete && !ranges.empty() &&
          count + ranges.size() <= CacheHolds::range_limit) {
        count += ranges.size();
        holds.jars.push_back({digest, jar.file.size(), std::move(ranges)});
      }
    }
  }
  return holds;
}

void JarCache::expect(const ClassPathFile& file) {
  Jar& jar = find_or_add(file.digest, file.size);
  jar.is_expected = true;
  if (!jar.failure.empty()) {
    jar.failure.clear();
    jar.fetched_again = false;
    drop(file.digest);
  }
  jar.file.check_untouched();
  verify_if_complete(file.digest);
}

void JarCache::release(const Digest& digest) {
  Jar& jar = at(digest);
  jar.is_expected = false;
  jar.unreported_bytes = 0;
  jar.last_use = Usage::use_now(jar.file.folder());
}

void JarCache::evict(const Digest& digest) {
  attempt([&] { jars_.extract(digest).mapped().file.discard(); });
  outlets_.send(JarDropped{digest});
}

void JarCache::receive(const JarOutline& message) {
  Jar& jar = find_or_add(message.jar.digest, message.jar.size);
  jar.outline = message.jar.ranges;
  jar.is_expected = true;
  jar.last_use = Usage::Clock::now();
}

void JarCache::receive(const JarBytes& message) {
  const std::string unpacked =
      message.compressed ? decompress(message.bytes, JarBytes::size_limit) : message.bytes;
  std::string_view rest = unpacked;
  for (const JarRanges& piece : message.pieces) {
    std::uint64_t size = 0;
    for (const ByteRange& range : piece.ranges) {
      size += range.size();
    }
    const std::string_view bytes = rest.substr(0, size);
    rest.remove_prefix(bytes.size());
    Jar& jar = find_or_add(piece.digest, piece.size);
    if (jar.is_expected && !bytes.empty()) {
      jar.unreported_bytes += bytes.size() * message.bytes.size() / unpacked.size();
    }
    if (jar.failure.empty() && !jar.file.is_complete()) {
      try_for(piece.digest, [&] { jar.file.store(piece.ranges, bytes); });
      verify_if_complete(piece.digest);
    }
  }
  outlets_.send(BytesStored{message.sequence});
}

void JarCache::receive(const JarUnavailable& message) {
  // Of a jar that is new here, expect() will find the failure and ask again.
  const CachedJar unknown(folder_ / message.digest.hex(), 0);
  Jar& jar = jars_.try_emplace(message.digest, Jar{unknown}).first->second;
  if (jar.file.present().bytes() == 0 || !jar.file.is_complete()) {
    jar.failure = printable(message.why);
    outlets_.changed();
  }
}

JarCache::Jar& JarCache::find_or_add(const Digest& digest, std::uint64_t size) {
  const CachedJar empty(folder_ / digest.hex(), size);
  Jar& jar = jars_.try_emplace(digest, Jar{empty}).first->second;
  if (jar.file.size() != size) {
    jar.file = empty;
    drop(digest);
  }
  return jar;
}

void JarCache::verify_if_complete(const Digest& digest) {
  Jar& jar = at(digest);
  if (!jar.file.is_complete() || jar.file.is_verified() || std::exchange(jar.verifying, true)) {
    return;
  }
  outlets_.slow.post([this, digest, data = jar.file.data(), strand = outlets_.strand] {
    const auto sum = attempt([&] { return sha256_of(File(data, O_RDONLY)); });
    strand->post([this, digest, sum] { conclude(digest, sum && sum.value() == digest.bytes); });
  });
}

void JarCache::conclude(const Digest& digest, bool is_sound) {
  Jar& jar = at(digest);
  jar.verifying = false;
  if (is_sound && jar.file.is_complete()) {
    jar.fetched_again = false;
    try_for(digest, [&] { jar.file.mark_verified(); });
  } else if (std::exchange(jar.fetched_again, true)) {
    jar.failure = "it arrived damaged, so the master's copy or this agent's disk is at fault";
  } else {
    report_warning("the cached jar {} is damaged, and will be fetched again", digest.hex());
    drop(digest);
  }
  outlets_.changed();
}

void JarCache::drop(const Digest& digest) {
  try_for(digest, [&] { at(digest).file.discard(); });
  outlets_.send(JarDropped{digest});
}

void JarCache::try_for(const Digest& digest, const std::function<void()>& work) {
  if (const auto outcome = attempt(work); !outcome) {
    at(digest).failure = outcome.error().what();
    outlets_.changed();
  }
}

}  // namespace drover
