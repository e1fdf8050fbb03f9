// The frames of BASP, CAF's protocol: a header of fixed size, and a payload whose size it gives.
#pragma once

#include <cstdint>
#include <string_view>

namespace drover {

struct FrameHeader {
  enum class Operation : std::uint8_t {
    server_handshake,
    client_handshake,
    direct_message,
    routed_message,
    monitor_message,
    down_message,
  };
  static constexpr std::size_t size = 32;
  static constexpr std::uint8_t named_receiver_flag = 0x01;

  /// Takes exactly `size` bytes.
  static FrameHeader parse(std::string_view bytes) {
    const auto number = [bytes](std::size_t offset, std::size_t width) {
      std::uint64_t value = 0;
      for (const char byte : bytes.substr(offset, width)) {
        value = value << 8 | static_cast<std::uint8_t>(byte);
      }
      return value;
    };
    return {.operation = static_cast<Operation>(number(0, 1)),
            .flags = static_cast<std::uint8_t>(number(3, 1)),
            .payload_size = static_cast<std::uint32_t>(number(4, 4)),
            .message_id = number(8, 8),
            .sender = number(16, 8),
            .receiver = number(24, 8)};
  }

  Operation operation{};
  std::uint8_t flags = 0;
  std::uint32_t payload_size = 0;
  std::uint64_t message_id = 0;
  std::uint64_t sender = 0;
  std::uint64_t receiver = 0;
};

}  // namespace drover
