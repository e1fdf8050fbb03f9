// The jars on an agent. It stores what prefetch sends, verifies each jar before it counts as whole,
// and tells prefetch about whatever it drops. It blocks on the disk, so it runs on a strand.
#pragma once

#include <functional>
#include <map>
#include <memory>

#include "actors/classes/cached_jar.hpp"
#include "actors/classes/usage.hpp"
#include "actors/platform/pool.hpp"
#include "messages/class_path.hpp"

namespace drover {

class JarCache {
 public:
  struct Jar {
    CachedJar file;
    std::optional<std::vector<ByteRange>> outline;
    std::string failure;  ///< Why it won't arrive, until a build tries again.
    bool verifying = false;
    bool fetched_again = false;
    std::uint64_t unreported_bytes = 0;  ///< Fetched, and not yet put down to a step.
    bool is_expected = false;            ///< A build is about to use it, or does.
    Usage::Clock::time_point last_use = Usage::Clock::now();

    bool can_be_opened() const;
  };
  struct Outlets {
    std::function<void(FromCache)> send;
    /// A jar has been verified, dropped or given up on.
    std::function<void()> changed;
    std::shared_ptr<Executor> strand;
    Executor& slow;  ///< For hashing.
  };

  JarCache(fs::path folder, Outlets outlets);
  /// Takes up what the folder holds.
  void load();
  CacheHolds holdings() const;

  /// A build needs the jar. One that isn't known to be sound is verified, or tried anew.
  void expect(const ClassPathFile& file);
  /// No build needs it any more.
  void release(const Digest& digest);
  /// Forgets a jar that no build needs and that isn't being verified.
  void evict(const Digest& digest);
  Jar& at(const Digest& digest) { return jars_.at(digest); }

  void receive(const JarOutline& message);
  void receive(const JarBytes& message);
  void receive(const JarUnavailable& message);

  const std::map<Digest, Jar>& jars() const { return jars_; }

 private:
  Jar& find_or_add(const Digest& digest, std::uint64_t size);
  void verify_if_complete(const Digest& digest);
  void conclude(const Digest& digest, bool is_sound);
  void drop(const Digest& digest);
  /// Makes the failure of `work`, as on a full disk, the jar's failure.
  void try_for(const Digest& digest, const std::function<void()>& work);

  fs::path folder_;
  Outlets outlets_;
  std::map<Digest, Jar> jars_;
};

}  // namespace drover
