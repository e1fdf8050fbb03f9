#include "actors/node/tls/caller.hpp"

#include <poll.h>

#include <thread>

namespace drover {

using Clock = std::chrono::steady_clock;

Caller::Caller(const Credentials& credentials, Address master, const StopSignal& stopping,
               Duration patience)
    : context_(TlsContext::Side::agent, credentials),
      certificate_(credentials.certificate),
      master_(std::move(master)),
      stopping_(stopping),
      patience_(patience) {}

void Caller::redirect(const Credentials& credentials, Address master) {
  if (credentials.certificate != certificate_) {  // To read a key costs more than a handshake.
    context_ = TlsContext(TlsContext::Side::agent, credentials);
    certificate_ = credentials.certificate;
  }
  if (master != master_) {
    master_ = std::move(master);
    lookup_ = {};
  }
}

TlsSocket Caller::call(Time deadline) {
  check(deadline);
  TlsSocket socket = connect_to_any(look_up(deadline), Purpose::session, deadline);
  greeting_ = check_greeting(read_line(socket, deadline));
  return socket;
}

TlsSocket Caller::call_for_errand(Time deadline) {
  check(deadline);
  TlsSocket socket = connect_to_any(look_up(deadline), Purpose::errand, deadline);
  if (!socket.is_errand()) {
    throw Error(Error::Kind::conflict,
                "the master takes no errands; run the same release of drover on both");
  }
  return socket;
}

std::vector<Endpoint> Caller::look_up(Time deadline) {
  if (is_numeric(master_)) {
    return resolve(master_);
  }
  // A lookup can't be interrupted, so it has a thread of its own. One that outlasts this call
  // serves the next.
  if (!lookup_.valid()) {
    std::packaged_task<std::vector<Endpoint>()> task(
        [master = master_] { return resolve(master); });
    auto lookup = task.get_future();
    std::thread(std::move(task)).detach();
    lookup_ = std::move(lookup);
  }
  return await(lookup_, deadline);
}

TlsSocket Caller::connect_to_any(const std::vector<Endpoint>& endpoints, Purpose purpose,
                                 Time deadline) {
  for (auto endpoint = endpoints.begin();; ++endpoint) {
    // Each gets a share of the time, so that one that swallows packets doesn't hide the others.
    // One that accepts and then says nothing takes more than all of it.
    constexpr std::chrono::seconds least_share{2};
    const auto left = endpoints.end() - endpoint;
    try {
      return connect(
          *endpoint, purpose,
          Clock::now() + std::max<Clock::duration>((deadline - Clock::now()) / left, least_share));
    } catch (const Error&) {
      if (left == 1) {
        throw;
      }
    }
  }
}

TlsSocket Caller::connect(const Endpoint& endpoint, Purpose purpose, Time deadline) {
  served_until_ = {};
  Fd plain = begin_connecting(endpoint);
  await(plain.get(), POLLOUT, deadline);
  finish_connecting(plain);
  TlsSocket socket(context_, std::move(plain), master_);
  if (purpose == Purpose::errand) {
    socket.announce_errand();
  }
  served_until_ = Clock::now() + patience_;
  while (!socket.shake_hands()) {
    await(socket.fd(), socket.awaited(), deadline);
  }
  return socket;
}

std::string Caller::read_line(TlsSocket& socket, Time deadline) const {
  std::string line;
  while (!line.ends_with('\n') && line.size() < greeting_size_limit) {
    if (char next = 0; socket.read({&next, 1}) == 1) {
      line += next;
    } else {
      await(socket.fd(), socket.awaited(), deadline);
    }
  }
  return line;
}

void Caller::await(int socket, short event, Time deadline) const {
  while (!stopping_.await(socket, event, std::max(deadline, served_until_))) {
    check(deadline);
  }
}

void Caller::check(Time deadline) const {
  if (stopping_.is_raised()) {
    throw Error(Error::Kind::unavailable, "this agent is stopping");
  }
  if (Clock::now() >= std::max(deadline, served_until_)) {
    throw Error(Error::Kind::unavailable, "it did not answer in time");
  }
}

}  // namespace drover
