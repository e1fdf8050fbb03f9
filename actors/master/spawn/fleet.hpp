// The spawned hosts of a master, each with its tender. Any thread may call; calls block briefly.
#pragma once

#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "messages/spawn.hpp"

namespace drover {

class Farm;
class Tender;
struct MasterContext;
struct SpawnContext;

class Fleet {
 public:
  Fleet(const MasterContext& master, const Farm& farm);
  ~Fleet();

  /// Returns at once; reports() tells how it goes on. Spawning a host again restarts its agent
  /// with the new order. Throws Error if the order is wrong, or its name is another host's.
  SpawnReport spawn(const SpawnOrder& given);
  /// Every host that is tended, and the latest spawns that failed.
  std::vector<SpawnReport> reports() const;
  std::string public_key() const;

  /// Gives each remembered host a tender, and buries the tenders that have ended.
  void muster();
  /// Closes all tunnels for good. The agents go on.
  void disband();

 private:
  void bury_ended();

  std::unique_ptr<SpawnContext> context_;
  mutable std::mutex mutex_;
  std::map<std::string, std::unique_ptr<Tender>> tenders_;
  std::deque<SpawnReport> failures_;
  bool is_disbanded_ = false;
};

}  // namespace drover
