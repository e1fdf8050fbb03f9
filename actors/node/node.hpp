// What the actors of one node share. Runtime makes the real one; tests make one that they step.
#pragma once

#include <caf/fwd.hpp>
#include <string>

#include "actors/node/directory.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "actors/platform/pool.hpp"

namespace drover {

struct Node {
  std::string name;  ///< "master", or an agent's name.
  caf::actor_system& system;
  Directory& directory;
  Executor& io;     ///< For reads, writes and other work that blocks briefly.
  Executor& syncs;  ///< For syncs and other long waits, so that nothing queues behind them.
  // Blobs have threads of their own, so that no log or commit ever waits for one.
  Executor& blob_io;    ///< For reading and writing them.
  Executor& blob_work;  ///< For hashing, parsing and downloading them.
  Executor& remote;     ///< For waiting on other machines, which may hang.
  Executor& outside;    ///< A thread for each repository and destination that is being waited for.
  PipeWatcher& watcher;
};

}  // namespace drover
