// Whole frames in and buffered bytes out, over one TLS socket, within stated bounds.
// An idle stream holds no buffers. The end of the connection is thrown as an Error.
#pragma once

#include <list>
#include <optional>
#include <vector>

#include "actors/node/tls/tls.hpp"
#include "actors/node/transport/frame.hpp"

namespace drover {

struct Frame {
  FrameHeader header;
  std::vector<char> header_bytes;
  std::vector<char> payload;
};

class FrameStream {
 public:
  FrameStream(TlsSocket socket, std::uint32_t payload_limit)
      : socket_(std::move(socket)), payload_limit_(payload_limit) {}

  /// Reads once, and returns how many bytes came. A payload past the limit is `too_large`.
  std::size_t receive();
  /// The frame that receive() has completed, if any. It must be taken before the next receive().
  std::optional<Frame> take_frame();

  /// Bytes to send are appended here. Ask anew for each message.
  std::vector<char>& outbox();
  std::size_t unsent() const { return parcelled_ + outbox_.size(); }
  /// Writes until the socket is full, or about `budget` bytes have gone.
  void send(std::size_t budget);
  void drop_unsent();

  const TlsSocket& socket() const { return socket_; }

 private:
  void make_parcel();

  TlsSocket socket_;
  std::uint32_t payload_limit_;

  Frame arriving_;
  std::size_t received_ = 0;  ///< Of the header and the payload together.

  std::vector<char> outbox_;
  std::list<std::vector<char>> parcels_;  ///< Earlier outboxes, which no longer change.
  std::size_t parcelled_ = 0;             ///< How many of their bytes are unsent.
  std::size_t sent_ = 0;                  ///< Of the first parcel.
};

}  // namespace drover
