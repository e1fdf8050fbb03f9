// Streams whose durable place is not the master's disk. Their files there are then a cache, and a
// writer's sync is an upload.
#pragma once

#include <memory>

#include "actors/platform/file.hpp"
#include "messages/log.hpp"

namespace drover {

/// Its files stay on the disk for as long as it is held. Every call blocks, and throws if it fails.
class RemoteStream {
 public:
  virtual ~RemoteStream() = default;

  /// For a reader: brings its files here, unless they are.
  virtual void fetch() = 0;

  // For its writer, which calls one of the first two before it writes.
  /// It has no bytes anywhere yet.
  virtual void begin() = 0;
  /// Brings here whatever lies past the offset that its index calls synced.
  virtual void catch_up() = 0;
  virtual void upload(ByteOffset from, ByteOffset to) = 0;
  virtual void upload_summary() = 0;
};

class RemoteStreams {
 public:
  virtual ~RemoteStreams() = default;
  /// Takes LogStore::file_of() a stream, and doesn't touch the network.
  virtual std::shared_ptr<RemoteStream> hold(const fs::path& file) = 0;
};

}  // namespace drover
