// An agent's call to its master, up to the master's welcome: name lookup, TCP, TLS and greeting.
#pragma once

#include <atomic>
#include <chrono>
#include <future>
#include <vector>

#include "actors/node/tls/sockets.hpp"
#include "actors/node/tls/tls.hpp"

namespace drover {

/// One thread at a time may call; any may abort.
class Caller {
 public:
  using Time = std::chrono::steady_clock::time_point;

  /// Setting `stopping`, if there is one, does as abort() does.
  Caller(const Credentials& credentials, Address master,
         const std::atomic<bool>* stopping = nullptr);

  /// For the calls to come.
  void redirect(const Credentials& credentials, Address master);

  /// Throws the Errors that Dialer::dial names. Reads no byte past the greeting.
  TlsSocket call(Time deadline);
  /// As the latest welcome gave it.
  const std::string& master_version() const { return master_version_; }
  /// Ends after the handshake; see errand.hpp.
  TlsSocket call_for_errand(Time deadline);
  /// Ends every wait, now and from now on.
  void abort() { aborted_ = true; }

  /// Throws if the deadline or an abort comes first.
  template <class T>
  T await(std::future<T>& future, Time deadline) const {
    while (future.wait_for(slice) != std::future_status::ready) {
      check(deadline);
    }
    return future.get();
  }

 private:
  /// How often a wait looks for an abort.
  /// Any shorter, and the wakeups of hundreds of callers starve a master on the same machine.
  static constexpr Duration slice{200};

  /// Once the master has begun to answer, it gets so long whatever the deadline. In a crowd,
  /// callers would otherwise leave just as their turn comes, and none would get in.
  static constexpr Duration serving_time{5000};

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
  std::string master_version_;
  Time served_until_;
  std::atomic<bool> aborted_ = false;
  const std::atomic<bool>* stopping_;
};

}  // namespace drover
