// The master's side of errands: it hands its program and fresh certificates to members of the farm,
// on threads of its own.
#pragma once

#include <mutex>
#include <set>

#include "actors/node/errands/bundle.hpp"
#include "actors/node/errands/errand.hpp"
#include "actors/platform/pool.hpp"

namespace drover {

struct ErrandLimits {
  std::size_t at_once = 16;
  /// Waiting or being served. Callers past these two are dropped.
  std::size_t in_all = 1024;
  std::size_t per_agent = 3;
  Duration patience = std::chrono::seconds(10);
};

class ErrandServer {
 public:
  /// Called for each errand, and may block.
  using IsMember = std::function<bool(const Peer&)>;

  ErrandServer(const Bundle& bundle, const Authority& authority, IsMember is_member,
               ErrandLimits limits = {});
  ~ErrandServer() { stopping_.raise(); }

  /// Returns at once. Any thread may call it.
  void serve(TlsSocket socket);

 private:
  void answer(Errand& errand, const Peer& peer) const;

  const Bundle& bundle_;
  const Authority& authority_;
  IsMember is_member_;
  ErrandLimits limits_;
  StopSignal stopping_;
  std::mutex mutex_;
  std::multiset<Digest> callers_;
  Pool workers_;  ///< Last, so that it stops first.
};

}  // namespace drover
