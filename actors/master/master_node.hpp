// A running master: its home, its actors and its cluster port. HTTP is put on top by the caller.
#pragma once

#include <memory>
#include <string>

#include "actors/master/context.hpp"
#include "actors/master/farm.hpp"
#include "actors/node/tls/certificates.hpp"
#include "config/settings/master_settings.hpp"

namespace drover {

class MasterNode {
 public:
  /// Locks the home, makes what a first start needs, and listens. `url` is where users reach the
  /// API, for BUILD_URL. Throws Error if the home is in use or the port is busy. A farm in a
  /// database needs its `lease`.
  MasterNode(const MasterSettings& settings, const std::string& url, DescribeBuild describe_build,
             Lease* lease = nullptr);
  /// Stops the actors. Builds go on, on their agents.
  ~MasterNode();

  const Farm& farm() const;
  /// With the port that was picked, if the settings gave 0.
  Address cluster_address() const;
  /// For serving HTTP over TLS under the master's own authority.
  const Credentials& credentials() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace drover
