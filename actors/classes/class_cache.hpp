// An agent's end of class traffic: its jars, the builds that hold them, and their java steps.
// It blocks on the disk, so it runs on a strand.
//
// Below its folder, v1/jars/DIGEST holds each jar, v1/views/NAME each shared view, and
// v1/archives/KEY each archive. Past its limit it evicts what has gone unused for longest, but
// nothing that a build holds.
#pragma once

#include "actors/classes/archives.hpp"
#include "actors/classes/java_run.hpp"

namespace drover {

class ClassCache {
 public:
  struct Outlets {
    std::function<void(FromCache)> send;
    std::shared_ptr<Executor> strand;
    Executor& slow;
    Watcher& watcher;
  };
  struct Counts {
    std::uint64_t hits = 0;  ///< Jars that were whole when a step needed them.
    std::uint64_t misses = 0;
    std::uint64_t evictions = 0;
    std::uint64_t refetches = 0;  ///< Misses of jars that had been evicted for want of room.
    std::uint64_t bytes_fetched = 0;
    std::uint64_t waits = 0;
  };
  struct Summary {
    std::size_t whole_jars = 0;
    std::size_t partial_jars = 0;
    std::size_t transfers = 0;  ///< Jars that a build needs, and that are still arriving.
    std::size_t archives = 0;
    bool archiving = false;
    std::uint64_t bytes = 0;
    std::size_t builds = 0;
    std::size_t waiting_steps = 0;
    Counts counts;
  };

  ClassCache(const fs::path& folder, std::uint64_t limit, Outlets outlets);
  /// Comes before everything else.
  void load();

  /// A prefetch actor that knows nothing of this cache is listening.
  void introduce();

  void hold(BuildId build, const std::vector<ClassPath>& class_paths);
  void release(BuildId build);
  void prepare(BuildId build, const std::string& folder, const JavaStep& step,
               const Variables& environment, const JavaRun::Answer& answer);
  /// The step's pipe stays open until the build is released, for what it left running.
  ClassTraffic finish(BuildId build, const std::string& folder);

  void receive(const JarOutline& message);
  void receive(const JarBytes& message);
  void receive(const JarUnavailable& message) { jars_.receive(message); }
  void receive(const EvictJars&) { trim_to(0); }

  Summary summary() const;

 private:
  struct Holder {
    std::set<Digest> jars;
    std::set<std::string> views;
    std::map<std::string, JavaRun> runs;           ///< By the step's folder, like the next.
    std::map<std::string, ArchiveRecipe> recipes;  ///< For the steps that can have an archive.
  };
  struct InUse {
    std::set<Digest> jars;
    std::set<std::string> views;
    std::set<std::string> archives;
  };

  JavaRun* find_run(BuildId build, const std::string& folder);
  JavaRun& start_run(BuildId build, const std::string& folder, const JavaStep& step,
                     const Variables& environment);
  void for_each_run(const std::function<void(JavaRun&)>& visit);
  void take_up_change();
  std::optional<fs::path> shared_view(const ClassPath& class_path);

  std::uint64_t bytes() const;
  InUse in_use() const;
  void trim_to(std::uint64_t limit);

  fs::path folder_;
  std::uint64_t limit_;
  Outlets outlets_;
  JarCache jars_;
  Archives archives_;
  std::map<BuildId, Holder> holders_;
  Counts counts_;
  std::set<Digest> evicted_;
};

}  // namespace drover
