// What the master's actors share besides messages. All of it is thread-safe, and outlives them.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/address.hpp"
#include "config/master_settings.hpp"

namespace drover {

class Authority;
struct BuildRecord;
class Database;
class Executor;
class Graph;
class Graphs;
class LogStore;
struct Library;
struct Node;
class SshClient;

struct MasterContext {
  MasterSettings settings;
  std::string url;
  Address cluster;  ///< As bound.
  Node& node;
  Database& database;
  Executor& commits;  ///< The store's own thread.
  const Authority& authority;
  std::shared_ptr<LogStore> logs;
  std::shared_ptr<Library> library;
  std::shared_ptr<SshClient> ssh;
  std::shared_ptr<Graphs> graphs;
  std::function<bool()> is_disk_slow = [] { return false; };

  /// Blocks, unless the graph has been in use.
  std::shared_ptr<const Graph> graph_of(const BuildRecord& build) const;
};

}  // namespace drover
