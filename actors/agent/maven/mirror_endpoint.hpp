// A build's mirrors as one Maven repository on loopback, for as long as the build runs.
//
// The keeper serves it, on a thread of its own, so a download waits through a restart of the agent.
// It asks the cache for each file, and computes checksums itself. The URL has a random part, which
// keeps other users of the machine out.
#pragma once

#include <memory>
#include <string>

#include "actors/agent/supply_folder.hpp"

namespace drover {

class MirrorEndpoint {
 public:
  /// It listens on `socket`, or without one on a new one.
  explicit MirrorEndpoint(const SupplyFolder& folder, const Fd& socket = {});
  ~MirrorEndpoint();

  /// Without a slash at its end.
  const std::string& url() const { return url_; }

 private:
  class Server;

  std::unique_ptr<Server> server_;
  std::string url_;
};

}  // namespace drover
