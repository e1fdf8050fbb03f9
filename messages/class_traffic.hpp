// What crosses the link between an agent's class cache and its prefetch actor.
//
// Byte ranges of the jars themselves travel, so a class that was sent early is not sent again with
// the rest of its jar. Prefetch remembers what the cache holds, and sends nothing twice.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  std::uint64_t size() const { return end - begin; }
  auto operator<=>(const ByteRange&) const = default;
  DROVER_WIRE(ByteRange, begin, end)
};

struct JarRanges {
  Digest digest;
  std::uint64_t size = 0;  ///< Of the whole jar.
  std::vector<ByteRange> ranges;

  DROVER_WIRE(JarRanges, digest, size, ranges)
};

/// The cache introduces itself, on each connection. What it leaves out is sent again.
struct CacheHolds {
  static constexpr std::size_t range_limit = 100'000;

  std::vector<JarRanges> jars;

  DROVER_WIRE(CacheHolds, jars)
};

/// The cache has dropped all that it held of a jar.
struct JarDropped {
  Digest digest;

  DROVER_WIRE(JarDropped, digest)
};

/// A JVM waits for these bytes.
struct WantBytes {
  Digest digest;
  ByteRange range;

  DROVER_WIRE(WantBytes, digest, range)
};

/// A step waits for all of a jar.
struct WantJar {
  Digest digest;

  DROVER_WIRE(WantJar, digest)
};

/// Returns the credit for the JarBytes up to this one.
struct BytesStored {
  std::uint64_t sequence = 0;

  DROVER_WIRE(BytesStored, sequence)
};

struct EntryRead {
  std::uint32_t jar = 0;     ///< An index into JvmReads::jars.
  std::uint64_t offset = 0;  ///< Where the entry begins.

  DROVER_WIRE(EntryRead, jar, offset)
};

/// The entries that a step's JVM read, in the order of first use. Profiles are learned from it.
struct JvmReads {
  static constexpr std::size_t limit = 100'000;

  std::string main;
  std::vector<Digest> jars;  ///< The class path's files.
  std::vector<EntryRead> entries;

  DROVER_WIRE(JvmReads, main, jars, entries)
};

/// The ranges that a JVM needs to open a jar. They follow unasked.
struct JarOutline {
  JarRanges jar;

  DROVER_WIRE(JarOutline, jar)
};

struct JarBytes {
  static constexpr std::uint64_t size_limit = 128 * kibibyte;

  std::uint64_t sequence = 0;
  std::vector<JarRanges> pieces;
  std::string bytes;  ///< Those of every range, in order.
  bool compressed = false;
  bool requested = false;  ///< They left because of a WantBytes, which so cost a round trip.

  DROVER_WIRE(JarBytes, sequence, pieces, bytes, compressed, requested)
};

/// The master can't serve a jar that it has granted.
struct JarUnavailable {
  Digest digest;
  std::string why;

  DROVER_WIRE(JarUnavailable, digest, why)
};

/// An admin wants the cache emptied of all that no build uses.
struct EvictJars {
  std::string by;

  DROVER_WIRE(EvictJars, by)
};

using FromCache = std::variant<CacheHolds, JarDropped, WantBytes, WantJar, BytesStored, JvmReads>;
using FromPrefetch = std::variant<JarOutline, JarBytes, JarUnavailable>;

}  // namespace drover
