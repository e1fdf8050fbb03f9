#include "actors/node/transport/frame_stream.hpp"

#include <fmt/core.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <utility>

namespace drover {
namespace {

/// A buffer of this size takes no more messages, as growing would copy the ones that it has.
constexpr std::size_t parcel_size = 64 * kibibyte;

/// OpenSSL writes each record of 16 KiB by itself. While this lives, the kernel joins them.
class Cork {
 public:
  Cork(int socket, std::size_t bytes) : socket_(socket), is_worth_it_(bytes > 2 * record_size) {
    set(1);
  }
  Cork(const Cork&) = delete;
  Cork& operator=(const Cork&) = delete;
  ~Cork() { set(0); }

 private:
  static constexpr std::size_t record_size = 16 * kibibyte;

  void set(int on) const {
    if (is_worth_it_) {
      ::setsockopt(socket_, IPPROTO_TCP, TCP_CORK, &on, sizeof(on));
    }
  }

  int socket_;
  bool is_worth_it_;
};

}  // namespace

std::size_t FrameStream::receive() {
  if (received_ >= FrameHeader::size) {
    const auto space = std::span(arriving_.payload).subspan(received_ - FrameHeader::size);
    const std::size_t count = socket_.read(space);
    received_ += count;
    return count;
  }
  arriving_.header_bytes.resize(FrameHeader::size);
  const std::size_t count = socket_.read(std::span(arriving_.header_bytes).subspan(received_));
  received_ += count;
  if (received_ == FrameHeader::size) {
    arriving_.header = FrameHeader::parse({arriving_.header_bytes.data(), FrameHeader::size});
    if (arriving_.header.payload_size > payload_limit_) {
      throw Error(Error::Kind::too_large,
                  fmt::format("it sent a message of {} bytes, and the limit is {}",
                              arriving_.header.payload_size, payload_limit_));
    }
    arriving_.payload.resize(arriving_.header.payload_size);
  }
  return count;
}

std::optional<Frame> FrameStream::take_frame() {
  if (received_ < FrameHeader::size + arriving_.payload.size()) {
    return std::nullopt;
  }
  received_ = 0;
  return std::exchange(arriving_, {});
}

std::vector<char>& FrameStream::outbox() {
  if (outbox_.size() >= parcel_size) {
    make_parcel();
  }
  return outbox_;
}

void FrameStream::make_parcel() {
  parcelled_ += outbox_.size();
  parcels_.push_back(std::exchange(outbox_, {}));
}

void FrameStream::send(std::size_t budget) {
  const Cork cork(socket_.fd(), unsent());
  for (std::size_t spent = 0; spent < budget && unsent() > 0;) {
    if (parcels_.empty()) {
      make_parcel();
    }
    const std::size_t count = socket_.write(std::span(parcels_.front()).subspan(sent_));
    if (count == 0) {
      return;
    }
    spent += count;
    sent_ += count;
    parcelled_ -= count;
    if (sent_ == parcels_.front().size()) {
      parcels_.pop_front();
      sent_ = 0;
    }
  }
}

void FrameStream::drop_unsent() {
  outbox_ = std::vector<char>();  // Unlike clear(), this frees the memory.
  parcels_.clear();
  parcelled_ = sent_ = 0;
}

}  // namespace drover
