// The living actors of one node, by id, with their crashes. Safe to use from any thread.
#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "messages/interface.hpp"

namespace drover {

class Directory {
 public:
  struct Entry {
    AnyActor actor;      ///< Null between a crash and the restart.
    ActorStatus status;  ///< What is known without asking: its place in the tree, and its crashes.
  };

  void add(const ActorStatus& identity, AnyActor actor);
  /// An actor that crashed stays listed until it is restarted or its parent ends.
  void remove(const std::string& id, caf::actor_id actor, const std::string& crash);

  std::vector<Entry> entries() const;
  Entry entry(const std::string& id) const;

  /// Null if there is none. The id's kind must be the one that has this interface.
  template <class Handle>
  Handle find(const std::string& id) const {
    return caf::actor_cast<Handle>(entry(id).actor);
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::string, Entry> entries_;
  std::set<std::string> crashed_;  ///< Those that have no actor.
};

std::string actor_id(const std::string& node, const std::string& kind,
                     const std::string& name = {});

}  // namespace drover
