// A real node: an actor system that knows drover's messages, and the threads around it.
#pragma once

#include <memory>
#include <string>

#include "actors/node/node.hpp"
#include "messages/ids.hpp"

namespace drover {

class Runtime {
 public:
  /// `fingerprint` is that of the node's key, from which its CAF node id is made.
  Runtime(const std::string& name, const Digest& fingerprint);
  /// Stops every actor in the directory and waits for them, and for blocking work that has begun.
  ~Runtime();

  Node& node();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

}  // namespace drover
