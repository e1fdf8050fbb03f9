// Decides which bytes of which jars go to one agent, and in which of its lanes: answers, outlines,
// a profile or hints, jars that a step waits for, and the rest of every granted jar.
//
// It blocks on the disk, so it runs on a strand. It trusts nothing that a cache says.
#pragma once

#include <functional>
#include <map>
#include <set>

#include "actors/classes/hints.hpp"
#include "actors/classes/jar_store.hpp"
#include "actors/classes/lanes.hpp"
#include "config/master_settings.hpp"

namespace drover {

class Prefetcher {
 public:
  struct Outlets {
    std::function<void(FromPrefetch)> send;
    /// Runs a task on this object's strand, after those that wait there.
    std::function<void(std::function<void()>)> later;
  };
  struct Counts {
    std::uint64_t requests = 0;
    std::uint64_t round_trips = 0;  ///< Requests for an entry that wasn't on its way yet.
    std::uint64_t bytes_sent = 0;
    std::uint64_t hints_sent = 0;  ///< Entries, whether a profile named them or a walk.
    std::uint64_t hints_used = 0;
    std::uint64_t profiles_applied = 0;
    std::uint64_t profiles_learned = 0;
  };
  struct Summary {
    Counts counts;
    bool connected = false;
    std::size_t builds = 0;
    std::size_t queued_spans = 0;
    std::size_t warming_jars = 0;
    std::uint64_t bytes_in_flight = 0;
    std::uint64_t background_window = 0;
  };

  Prefetcher(std::shared_ptr<JarStore> store, PrefetchMode mode, Outlets outlets);

  void grant(BuildId build, const std::vector<ClassPath>& class_paths,
             const std::vector<std::string>& mains);
  /// Background transfers that have been queued go on, so that the next build is warm.
  void revoke(BuildId build);
  /// Sends whole jars in the background, and goes on after a reconnection.
  void warm(const std::vector<ClassPath>& class_paths);
  /// Sends no more of the jars that no build has been granted.
  void cool();
  void disconnect();

  void receive(const CacheHolds& message);
  void receive(const JarDropped& message);
  void receive(const WantBytes& message);
  void receive(const WantJar& message);
  void receive(const BytesStored& message);
  void receive(const JvmReads& message);

  Summary summary() const;

 private:
  using Want = std::variant<WantBytes, WantJar>;

  struct Granted {
    std::vector<ClassPathFile> files;
    std::string main;
    std::optional<Hints> hints;
  };

  bool is_granted(const Digest& digest) const;
  /// The step that `reads` are of. Null if the agent has been granted none such.
  const Granted* grant_of(const JvmReads& reads) const;
  /// Tells the cache, and returns null, if the jar can't be had.
  std::shared_ptr<const JarAnalysis> open(const Digest& digest);
  void push(Granted& granted);
  Profile profile_of(const Granted& granted);
  void push_whole(const Digest& digest);
  void drop_ungranted(Lanes::Lane lane);
  void postpone(Want want);
  void note_hint(const Span& span);

  std::shared_ptr<JarStore> store_;
  PrefetchMode mode_;
  std::function<void(FromPrefetch)> send_;
  Lanes lanes_;
  std::multimap<BuildId, Granted> grants_;
  std::vector<Want> early_wants_;  ///< After a restart they may come before their grant.
  std::set<Digest> warming_;
  std::map<Digest, std::vector<bool>> unused_hints_;  ///< By entry, for granted jars.
  Counts counts_;
};

}  // namespace drover
