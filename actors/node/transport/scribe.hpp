// Joins one TLS connection to BASP, the broker that speaks CAF's protocol on CAF's I/O thread.
//
// The public functions are for any thread, and none blocks. Their work is done on the I/O thread
// in the order of the calls, and a scribe that ends takes its peer out of BASP's tables in the same
// step. So a node that connects again never meets what is left of its last connection.
#pragma once

#include <atomic>
#include <caf/io/network/event_handler.hpp>
#include <caf/io/scribe.hpp>
#include <future>
#include <memory>
#include <optional>

#include "actors/node/transport/frame_stream.hpp"
#include "actors/node/transport/gate.hpp"
#include "actors/node/transport/liveness.hpp"
#include "messages/lease.hpp"

namespace drover {

class Scribe final : public caf::io::scribe, private caf::io::network::event_handler {
 public:
  /// With no `gate`, the peer is trusted.
  Scribe(caf::actor_system& system, TlsSocket socket, std::shared_ptr<Gate> gate);
  ~Scribe() override;

  // Only the first call to any of these three counts, and none after close().
  /// Welcomes an agent, and gives it `session`.
  void serve(const caf::strong_actor_ptr& session, Epoch epoch);
  void refuse(const std::string& why);
  /// Yields the session that the master gives, or null if the connection ends first.
  std::future<caf::strong_actor_ptr> join();

  /// What actors have sent before this call goes out first, as far as the socket has room.
  void close();

  const Peer& peer() const { return peer_; }
  Liveness& liveness() { return liveness_; }

 private:
  using Operation = caf::io::network::operation;

  // What BASP calls.
  void configure_read(caf::io::receive_policy::config) override;
  void ack_writes(bool) override {}
  std::vector<char>& wr_buf() override;
  std::vector<char>& rd_buf() override { return delivering_; }
  void flush() override;
  void graceful_shutdown() override;
  void add_to_loop() override;
  void remove_from_loop() override;
  std::string addr() const override { return peer_.address; }
  std::uint16_t port() const override { return 0; }

  // What the I/O thread's loop calls.
  void handle_event(Operation operation) override;
  void removed_from_loop(Operation) override {}

  template <class Task>
  void post(Task task);
  void queue(const std::string& line);
  void read();
  void deliver(Frame frame);
  void write();
  void leave_broker();
  void end();
  void release_socket();

  const Peer peer_;
  const std::shared_ptr<Gate> gate_;
  Liveness liveness_;
  std::atomic<bool> begun_ = false;  ///< From then on, the rest belongs to the I/O thread.

  std::optional<FrameStream> stream_;
  std::vector<char> delivering_;
  bool ended_ = false;
};

}  // namespace drover
