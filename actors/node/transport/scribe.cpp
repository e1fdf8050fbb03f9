#include "actors/node/transport/scribe.hpp"

#include <sys/socket.h>

#include <caf/all.hpp>
#include <caf/io/basp_broker.hpp>
#include <caf/io/middleman.hpp>
#include <caf/io/network/default_multiplexer.hpp>

#include "actors/node/function_actor.hpp"
#include "actors/node/tls/greeting.hpp"
#include "actors/platform/diagnostics.hpp"
#include "messages/protocol.hpp"

namespace drover {
namespace {

static_assert(FrameHeader::size == caf::io::basp::header_size);

/// How much one connection may read or write before the others have their turn.
constexpr std::size_t turn_budget = 256 * kibibyte;
/// Streams run on credit, so only a peer that asks and never reads gets this far.
constexpr std::size_t masters_unsent_limit = 16 * message_size_limit;
/// Above the credit that the logs and artifacts of 1,000 executors can have between them.
constexpr std::size_t agents_unsent_limit = gibibyte;
/// BASP files a published actor under a port. It reads ours at once, so one serves for all.
constexpr std::uint16_t any_port = 1;

/// BASP may still hold a handle whose descriptor has been reused, so handles are counted instead.
caf::io::connection_handle next_handle() {
  static std::atomic<std::int64_t> last = 0;
  return caf::io::connection_handle::from_int(++last);
}

auto& multiplexer_of(caf::actor_system& system) {
  return static_cast<caf::io::network::default_multiplexer&>(system.middleman().backend());
}

caf::actor broker_of(caf::actor_system& system) {
  return system.middleman().named_broker<caf::io::basp_broker>(caf::atom("BASP"));
}

/// BASP starts a helper for remote spawning for each node that it meets, and never forgets one.
void dismiss_spawn_helpers(caf::io::basp_broker& broker) {
  for (const auto& [node, helper] : std::exchange(broker.spawn_servers, {})) {
    caf::anon_send_exit(helper, caf::exit_reason::kill);
  }
}

}  // namespace

Scribe::Scribe(caf::actor_system& system, TlsSocket socket, std::shared_ptr<Gate> gate)
    : scribe(next_handle()),
      event_handler(multiplexer_of(system), caf::io::network::invalid_native_socket),
      peer_(socket.peer()),
      gate_(std::move(gate)),
      stream_(std::in_place, std::move(socket), message_size_limit) {
  fd_ = stream_->socket().fd();
}

Scribe::~Scribe() {
  release_socket();
  liveness_.end();
}

template <class Task>
void Scribe::post(Task task) {
  backend().post([alive = caf::io::scribe_ptr(this), task = std::move(task)] { task(); });
}

void Scribe::serve(const caf::strong_actor_ptr& session, Epoch epoch) {
  if (begun_.exchange(true)) {
    return;
  }
  post([this, session, epoch] {
    queue(welcoming_greeting(epoch));
    write();  // In a TLS record of its own, so that the agent takes nothing else off its socket.
    caf::anon_send(broker_of(backend().system()), caf::publish_atom_v, caf::io::scribe_ptr(this),
                   any_port, session, std::set<std::string>());
  });
}

void Scribe::refuse(const std::string& why) {
  if (begun_.exchange(true)) {
    return;
  }
  post([this, why] {
    queue(refusing_greeting(why));
    end();
  });
}

std::future<caf::strong_actor_ptr> Scribe::join() {
  const auto session = std::make_shared<std::promise<caf::strong_actor_ptr>>();
  auto future = session->get_future();
  if (begun_.exchange(true)) {
    session->set_value(nullptr);
    return future;
  }
  post([this, session] {
    const auto ask = [session, scribe = caf::io::scribe_ptr(this),
                      broker = broker_of(backend().system())](caf::event_based_actor* self) {
      self->request(broker, caf::infinite, caf::connect_atom_v, scribe, any_port)
          .then([session](const caf::node_id&, const caf::strong_actor_ptr& given,
                          const std::set<std::string>&) { session->set_value(given); },
                [session](const caf::error&) { session->set_value(nullptr); });
    };
    spawn_function(backend().system(), ask);
  });
  return future;
}

void Scribe::close() {
  if (!begun_.exchange(true)) {
    release_socket();
    liveness_.end();
  } else if (!liveness_.has_ended()) {
    // The second step lets the broker work off its mailbox first.
    post([this] { post([this] { end(); }); });
  }
}

void Scribe::configure_read(caf::io::receive_policy::config) {
  // The stream finds the frames by itself. BASP's first call says that it has taken the scribe.
  if (ended_) {
    post([this] { leave_broker(); });
  }
  add_to_loop();
}

std::vector<char>& Scribe::wr_buf() {
  // BASP writes its handshake even to a scribe that was closed on the way to it.
  return stream_ ? stream_->outbox() : delivering_;
}

void Scribe::add_to_loop() {
  if (!ended_) {
    backend().add(Operation::read, fd_, this);
  }
}

void Scribe::remove_from_loop() {
  if (!ended_) {
    backend().del(Operation::read, fd_, this);
  }
}

void Scribe::flush() {
  if (ended_ || stream_->unsent() == 0) {
    return;
  }
  if (stream_->unsent() > (gate_ ? masters_unsent_limit : agents_unsent_limit)) {
    report_warning("closing the connection to {}: it has stopped reading", peer_.name);
    stream_->drop_unsent();
    ::shutdown(fd_, SHUT_RDWR);  // BASP is calling, so the end must come from the next read.
    return;
  }
  backend().add(Operation::write, fd_, this);
}

void Scribe::graceful_shutdown() {
  // BASP has tidied its tables already, or is ending.
  detach(&backend(), false);
  end();
}

void Scribe::handle_event(Operation operation) {
  if (ended_) {
    return;
  }
  const caf::io::scribe_ptr alive(this);
  if (operation == Operation::write) {
    write();
  } else if (operation == Operation::propagate_error) {
    end();
  } else if (const auto outcome = result_of([this] { read(); }); !outcome) {
    if (outcome.error().kind() != Error::Kind::unavailable) {
      report_warning("closing the connection to {}: {}", peer_.name, outcome.error().what());
    }
    end();
  }
}

void Scribe::queue(const std::string& line) {
  stream_->outbox().insert(stream_->outbox().end(), line.begin(), line.end());
}

void Scribe::read() {
  std::size_t spent = 0;
  while (!ended_ && (spent < turn_budget || stream_->socket().has_unread())) {
    const std::size_t count = stream_->receive();
    if (count == 0) {
      return;
    }
    spent += count;
    liveness_.note_arrival();
    if (auto frame = stream_->take_frame()) {
      deliver(std::move(*frame));
    }
  }
}

void Scribe::deliver(Frame frame) {
  if (gate_ && !gate_->admits(frame.header, {frame.payload.data(), frame.payload.size()})) {
    return;
  }
  for (std::vector<char>* part : {&frame.header_bytes, &frame.payload}) {
    if (!ended_ && !part->empty()) {
      delivering_.swap(*part);
      consume(&backend(), delivering_.data(), delivering_.size());
      delivering_.swap(*part);
    }
  }
  if (!ended_ && frame.header.operation <= FrameHeader::Operation::client_handshake) {
    dismiss_spawn_helpers(static_cast<caf::io::basp_broker&>(*parent()));
  }
}

void Scribe::write() {
  if (!result_of([this] { stream_->send(turn_budget); })) {
    // The peer's last words may still wait to be read, so the end comes from there.
    stream_->drop_unsent();
    ::shutdown(fd_, SHUT_RDWR);
  }
  if (stream_->unsent() == 0) {
    backend().del(Operation::write, fd_, this);
  }
}

void Scribe::leave_broker() {
  if (!detached()) {
    static_cast<caf::io::basp_broker*>(parent())->connection_cleanup(hdl(), caf::sec::none);
    detach(&backend(), false);
  }
}

void Scribe::end() {
  if (std::exchange(ended_, true)) {
    return;
  }
  write();
  ::shutdown(fd_, SHUT_RDWR);
  backend().del(Operation::read, fd_, this);
  backend().del(Operation::write, fd_, this);
  // The loop applies those changes after this turn, and needs the scribe and its socket till then.
  post([this] { release_socket(); });
  leave_broker();
  liveness_.end();
}

void Scribe::release_socket() {
  fd_ = caf::io::network::invalid_native_socket;
  stream_.reset();
}

}  // namespace drover
