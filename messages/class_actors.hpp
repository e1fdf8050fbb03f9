// The two ends of class traffic: the cache on an agent, and its prefetch actor on the master.
#pragma once

#include <string>
#include <vector>

#include "messages/build.hpp"
#include "messages/class_traffic.hpp"
#include "messages/interface.hpp"
#include "messages/java_launch.hpp"

namespace drover {

/// The agent is being assigned a build, so it may have these jars. May be repeated.
struct GrantJars {
  BuildId build{};
  std::vector<ClassPath> class_paths;
  /// Each class path's main class, where the first hints start. One that is missing or wrong costs
  /// the step a round trip.
  std::vector<std::string> mains;
};

/// The build has finished.
struct RevokeJars {
  BuildId build{};
};

/// An admin wants the agent to have these jars, ahead of any build.
struct WarmCache {
  std::vector<ClassPath> class_paths;
};

/// The agent's connection has gone. Its cache will introduce itself again.
struct CacheGone {};

using PrefetchActor =
    Interface<Takes<GrantJars>, Takes<RevokeJars>, Takes<CacheGone>, Takes<CacheHolds>,
              Takes<JarDropped>, Takes<WantBytes>, Takes<WantJar>, Takes<BytesStored>,
              Takes<JvmReads>, Takes<WarmCache>, Takes<EvictJars>>;

/// Names the prefetch actor, anew on each connection and after its restart. Null while offline.
struct FetchFrom {
  PrefetchActor prefetch;
};

/// A build needs these jars until it releases them. May be repeated.
struct HoldJars {
  BuildId build{};
  std::vector<ClassPath> class_paths;
};

struct ReleaseJars {
  BuildId build{};
};

/// Is answered when the step's JVM may start. After a restart of the agent or of the cache it is
/// repeated for a JVM that may already run, and the cache takes up what it finds in the folder.
struct PrepareJava {
  BuildId build{};
  std::string folder;     ///< The step's own, for pipes and such. It goes when the build does.
  JavaStep step;          ///< With its variables expanded.
  Variables environment;  ///< The step's, for JAVA_HOME, PATH and the JVM's own variables.
};

/// The step that was prepared in `folder` has ended.
struct FinishJava {
  BuildId build{};
  std::string folder;
};

using ClassCacheActor =
    Interface<Takes<FetchFrom>, Takes<HoldJars>, Takes<ReleaseJars>,
              Answers<PrepareJava, Result<JavaLaunch>>, Answers<FinishJava, ClassTraffic>,
              Takes<JarOutline>, Takes<JarBytes>, Takes<JarUnavailable>, Takes<EvictJars>>;

using ClassMessagesToMaster =
    WireList<CacheHolds, JarDropped, WantBytes, WantJar, BytesStored, JvmReads>;
using ClassMessagesToAgent = WireList<JarOutline, JarBytes, JarUnavailable, EvictJars>;

}  // namespace drover
