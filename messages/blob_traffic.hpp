// What crosses the link between an agent's class cache and its prefetch actor.
//
// A blob is a file that is named by its SHA-256 sum: a jar, a tool's file, a mirror's, or the
// archive of a stage's artifacts. Byte ranges travel, so a class that was sent early is not sent
// again with the rest of its jar. Prefetch remembers what the cache holds, and sends nothing twice.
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

struct BlobRanges {
  Digest digest;
  std::uint64_t size = 0;  ///< Of the whole blob.
  std::vector<ByteRange> ranges;

  DROVER_WIRE(BlobRanges, digest, size, ranges)
};

/// The cache introduces itself, on each connection. What it leaves out is sent again.
struct CacheHolds {
  static constexpr std::size_t range_limit = 100'000;

  std::vector<BlobRanges> blobs;

  DROVER_WIRE(CacheHolds, blobs)
};

/// The cache has all of a blob that was made on its agent.
struct BlobAdded {
  Digest digest;
  std::uint64_t size = 0;

  DROVER_WIRE(BlobAdded, digest, size)
};

/// The cache has dropped all that it held of a blob.
struct BlobDropped {
  Digest digest;

  DROVER_WIRE(BlobDropped, digest)
};

/// A JVM waits for these bytes.
struct WantBytes {
  Digest digest;
  ByteRange range;

  DROVER_WIRE(WantBytes, digest, range)
};

/// A step waits for all of a blob.
struct WantBlob {
  Digest digest;

  DROVER_WIRE(WantBlob, digest)
};

/// Returns the credit for the BlobBytes up to this one.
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
  BlobRanges jar;

  DROVER_WIRE(JarOutline, jar)
};

struct BlobBytes {
  static constexpr std::uint64_t size_limit = 128 * kibibyte;

  std::uint64_t sequence = 0;
  std::vector<BlobRanges> pieces;
  std::string bytes;  ///< Those of every range, in order.
  bool compressed = false;
  bool requested = false;   ///< They left because of a WantBytes, which so cost a round trip.
  bool background = false;  ///< No attempt waits for them.

  DROVER_WIRE(BlobBytes, sequence, pieces, bytes, compressed, requested, background)
};

/// The master can't serve a blob that it has granted.
struct BlobUnavailable {
  Digest digest;
  std::string why;

  DROVER_WIRE(BlobUnavailable, digest, why)
};

/// An admin wants the cache emptied of all that no attempt uses.
struct EvictBlobs {
  std::string by;

  DROVER_WIRE(EvictBlobs, by)
};

/// An attempt waits for the file at this path in its mirrors.
struct WantFile {
  AttemptId attempt{};
  std::string path;

  DROVER_WIRE(WantFile, attempt, path)
};

struct MirrorFile {
  std::string path;
  bool exists = false;
  Digest digest;
  std::uint64_t size = 0;
  std::string failure;  ///< Why nobody can tell whether it exists. Usually empty.

  DROVER_WIRE(MirrorFile, path, exists, digest, size, failure)
};

/// What an attempt's mirrors have at some paths, asked for or not. The blobs follow.
struct MirrorFiles {
  AttemptId attempt{};
  std::vector<MirrorFile> files;

  DROVER_WIRE(MirrorFiles, attempt, files)
};

/// The master can't tell which files a tool of the attempt has.
struct ToolUnavailable {
  AttemptId attempt{};
  std::string why;

  DROVER_WIRE(ToolUnavailable, attempt, why)
};

/// What an attempt took from its mirrors, in the order of first use.
struct FilesUsed {
  /// So many of the longest paths still fit a message.
  static constexpr std::size_t limit = 15'000;

  AttemptId attempt{};
  std::vector<std::string> paths;

  DROVER_WIRE(FilesUsed, attempt, paths)
};

using FromCache = std::variant<CacheHolds, BlobDropped, WantBytes, WantBlob, BytesStored, JvmReads,
                               WantFile, FilesUsed, BlobAdded>;
using FromPrefetch =
    std::variant<JarOutline, BlobBytes, BlobUnavailable, MirrorFiles, ToolUnavailable>;

}  // namespace drover
