// Stands for the network between one agent and its master, which may vanish without a word.
#pragma once

#include <poll.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <thread>

#include "actors/node/tls/sockets.hpp"

namespace drover::test {

/// Carries one connection.
class Relay {
 public:
  explicit Relay(const Address& master)
      : thread_([this, endpoint = resolve(master).front()] { run(endpoint); }) {}
  ~Relay() { cut(); }

  Address address() const { return local_address(port_); }

  /// Carries no more bytes, and tells neither side.
  void cut() {
    cut_ = true;
    if (thread_.joinable()) {
      thread_.join();
    }
  }

 private:
  static bool is_readable(const Fd& socket) {
    pollfd watched{socket.get(), POLLIN};
    return ::poll(&watched, 1, 1) == 1;
  }

  static bool carry(const Fd& from, const Fd& to) {
    if (!is_readable(from)) {
      return true;
    }
    std::array<char, 16384> block{};
    const auto count = ::read(from.get(), block.data(), block.size());
    return count > 0 && ::write(to.get(), block.data(), static_cast<std::size_t>(count)) == count;
  }

  void run(const Endpoint& master) {
    while (!cut_ && !is_readable(port_)) {
    }
    agent_ = Fd(::accept(port_.get(), nullptr, nullptr));
    master_ = Fd(::socket(AF_INET, SOCK_STREAM, 0));
    if (agent_ && ::connect(master_.get(), master.raw(), master.size) == 0) {
      while (!cut_ && carry(agent_, master_) && carry(master_, agent_)) {
      }
    }
  }

  Fd port_ = listen_on({"127.0.0.1", 0});
  Fd agent_;
  Fd master_;
  std::atomic<bool> cut_ = false;
  std::thread thread_;
};

}  // namespace drover::test
