// An agent's call to its master, up to the master's welcome: name lookup, TCP, TLS and greeting.
#pragma once

#include <chrono>
#include <future>
#include <vector>

#include "actors/node/tls/greeting.hpp"
#include "actors/node/tls/sockets.hpp"
#include "actors/node/tls/tls.hpp"
#include "actors/platform/stop_signal.hpp"

namespace drover {

/// One thread at a time may call.
class Caller {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// A master that has taken the connection gets `patience` to answer, whatever the deadline. In a
  /// crowd, callers would otherwise leave just as their turn comes, and none would get in.
  Caller(const Credentials& credentials, Address master, const StopSignal& stopping,
         Duration patience = std::chrono::seconds(30));

  /// For the calls to come.
  void redirect(const Credentials& credentials, Address master);

  /// Throws the Errors that Dialer::dial names. Reads no byte past the greeting.
  TlsSocket call(Time deadline);
  /// The latest.
  const Greeting& greeting() const { return greeting_; }
  /// Ends after the handshake; see errand.hpp.
  TlsSocket call_for_errand(Time deadline);

  /// Throws if the deadline or the signal to stop comes first.
  template <class T>
  T await(std::future<T>& future, Time deadline) const {
    while (future.wait_for(slice) != std::future_status::ready) {
      check(deadline);
    }
    return future.get();
  }

 private:
  /// How often the wait for a future looks whether to stop.
  static constexpr Duration slice{200};

  enum class Purpose { session, errand };

  std::vector<Endpoint> look_up(Time deadline);
  TlsSocket connect(const Endpoint& endpoint, Purpose purpose, Time deadline);
  TlsSocket connect_to_any(const std::vector<Endpoint>& endpoints, Purpose purpose, Time deadline);
  std::string read_line(TlsSocket& socket, Time deadline) const;
  void await(int socket, short event, Time deadline) const;
  void check(Time deadline) const;

  TlsContext context_;
  std::string certificate_;
  Address master_;
  std::future<std::vector<Endpoint>> lookup_;
  Greeting greeting_;
  Time served_until_;
  const StopSignal& stopping_;
  Duration patience_;
};

}  // namespace drover
