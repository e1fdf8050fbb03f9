// What the master's actors share besides messages. All of it is thread-safe, and outlives them.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "config/address.hpp"
#include "config/settings/master_settings.hpp"
#include "messages/result.hpp"

namespace drover {

class Authority;
struct BuildRecord;
class Database;
class Executor;
class Graph;
class Graphs;
class Lease;
class LogStore;
struct Library;
struct Node;
class SshClient;
struct StageView;
class Storage;

/// A build as the API spells it.
using DescribeBuild = std::function<std::string(const BuildRecord&)>;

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
  DescribeBuild describe_build;
  Lease* lease = nullptr;            ///< Null unless the farm is in a database.
  std::shared_ptr<Storage> storage;  ///< Null unless it has a bucket.

  /// Why the database or the bucket can't be relied on just now. Usually empty.
  std::optional<Error> outage() const;
  /// Before an effect outside. Throws Error if another master may be running the farm.
  void require_lease() const;

  /// Blocks, unless the graph has been in use.
  std::shared_ptr<const Graph> graph_of(const BuildRecord& build) const;
  std::vector<StageView> stages_of(const BuildRecord& build) const;

  /// Its value, or nothing for no name. Blocks, and throws Error if it isn't set.
  std::string secret(const std::string& team, const std::string& name) const;
};

}  // namespace drover
