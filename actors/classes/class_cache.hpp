// An agent's end of class traffic: its jars, the builds that hold them, and their java steps.
// It blocks on the disk, so it runs on a strand.
//
// Below its folder, v1/jars/DIGEST holds each jar, and v1/views/NAME each shared view.
#pragma once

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
  struct Summary {
    std::size_t whole_jars = 0;
    std::size_t partial_jars = 0;
    std::uint64_t bytes = 0;
    std::size_t builds = 0;
    std::size_t waiting_steps = 0;
    std::uint64_t waits = 0;
  };

  ClassCache(const fs::path& folder, Outlets outlets);
  /// Comes before everything else.
  void load() { jars_.load(); }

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

  Summary summary() const;

 private:
  struct Holder {
    std::set<Digest> jars;
    std::map<std::string, JavaRun> runs;
  };

  JavaRun* find_run(BuildId build, const std::string& folder);
  JavaRun& start_run(BuildId build, const std::string& folder, const JavaStep& step,
                     const Variables& environment);
  void for_each_run(const std::function<void(JavaRun&)>& visit);

  fs::path folder_;
  Outlets outlets_;
  JarCache jars_;
  std::map<BuildId, Holder> holders_;
};

}  // namespace drover
