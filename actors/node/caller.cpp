#include "actors/node/caller.hpp"

#include <poll.h>

#include <thread>

#include "actors/node/greeting.hpp"

namespace drover {

using Clock = std::chrono::steady_clock;

Caller::Caller(const Credentials& credentials, Address master)
    : context_(TlsContext::Side::agent, credentials), master_(std::move(master)) {}

TlsSocket Caller::call(Time deadline) {
  check(deadline);
  TlsSocket socket = connect_to_any(look_up(deadline), deadline);
  check_greeting(read_line(socket, deadline));
  return socket;
}

std::vector<Endpoint> Caller::look_up(Time deadline) {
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

TlsSocket Caller::connect_to_any(const std::vector<Endpoint>& endpoints, Time deadline) const {
  for (auto endpoint = endpoints.begin();; ++endpoint) {
    // Each gets a share of the time, so that one that swallows packets doesn't hide the others.
    const auto left = endpoints.end() - endpoint;
    try {
      return connect(*endpoint, Clock::now() + (deadline - Clock::now()) / left);
    } catch (const Error&) {
      if (left == 1) {
        throw;
      }
    }
  }
}

TlsSocket Caller::connect(const Endpoint& endpoint, Time deadline) const {
  Fd plain = begin_connecting(endpoint);
  await(plain.get(), POLLOUT, deadline);
  finish_connecting(plain);
  TlsSocket socket(context_, std::move(plain), master_);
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
  pollfd watched{socket, event};
  do {
    check(deadline);
  } while (::poll(&watched, 1, static_cast<int>(slice.count())) != 1);
}

void Caller::check(Time deadline) const {
  if (aborted_) {
    throw Error(Error::Kind::unavailable, "this agent is stopping");
  }
  if (Clock::now() >= deadline) {
    throw Error(Error::Kind::unavailable, "it did not answer in time");
  }
}

}  // namespace drover
