// The two ends of blob traffic: the cache on an agent, and its prefetch actor on the master.
#pragma once

#include <string>
#include <vector>

#include "messages/blob.hpp"
#include "messages/blob_traffic.hpp"
#include "messages/grant.hpp"
#include "messages/interface.hpp"
#include "messages/java_launch.hpp"
#include "messages/supply.hpp"

namespace drover {

/// The attempt has finished.
struct RevokeBlobs {
  AttemptId attempt{};
};

/// An admin wants the agent to have these, ahead of any attempt.
struct WarmCache {
  std::vector<BlobRef> blobs;
};

/// The agent's connection has gone. Its cache will introduce itself again.
struct CacheGone {};

using PrefetchActor =
    Interface<Takes<GrantBlobs>, Takes<RevokeBlobs>, Takes<CacheGone>, Takes<CacheHolds>,
              Takes<BlobAdded>, Takes<BlobDropped>, Takes<WantBytes>, Takes<WantBlob>,
              Takes<BytesStored>, Takes<JvmReads>, Takes<WantFile>, Takes<FilesUsed>,
              Takes<WarmCache>, Takes<EvictBlobs>>;

/// Names the prefetch actor, anew on each connection and after its restart. Null while offline.
struct FetchFrom {
  PrefetchActor prefetch;
};

/// An attempt needs these until it releases them. May be repeated.
struct HoldBlobs {
  AttemptId attempt{};
  std::vector<ClassPath> class_paths;
  std::vector<ToolVersion> tools;
};

/// Also ends what SupplyAttempt began.
struct ReleaseBlobs {
  AttemptId attempt{};
};

/// Is answered when the step's JVM may start. After a restart of the agent or of the cache it is
/// repeated for a JVM that may already run, and the cache takes up what it finds in the folder.
struct PrepareJava {
  AttemptId attempt{};
  std::string folder;     ///< The step's own, for pipes and such. It goes when the attempt does.
  JavaStep step;          ///< With its variables expanded.
  Variables environment;  ///< The step's, for JAVA_HOME, PATH and the JVM's own variables.
  bool is_sandboxed = false;  ///< Then it sees nothing of the cache but what is in its folder.
};

/// The step that was prepared in `folder` has ended.
struct FinishJava {
  AttemptId attempt{};
  std::string folder;
};

/// Moves a file that was made here into the cache, so that it needn't come back from the master.
/// Is answered once prefetch has been told, or nothing has come of it.
struct AdoptBlob {
  std::string file;
};

using ClassCacheActor =
    Interface<Takes<FetchFrom>, Takes<HoldBlobs>, Takes<ReleaseBlobs>,
              Answers<PrepareJava, Result<JavaLaunch>>, Answers<FinishJava, Traffic>,
              Answers<SupplyAttempt, Result<ToolsReady>>, Answers<EndSupply, Traffic>,
              Answers<AwaitInputs, Result<InputsReady>>, Answers<AdoptBlob, Done>,
              Takes<MirrorFiles>, Takes<ToolUnavailable>, Takes<JarOutline>, Takes<BlobBytes>,
              Takes<BlobUnavailable>, Takes<EvictBlobs>>;

using BlobMessagesToMaster = WireList<CacheHolds, BlobDropped, WantBytes, WantBlob, BytesStored,
                                      JvmReads, WantFile, FilesUsed, BlobAdded>;
using BlobMessagesToAgent =
    WireList<JarOutline, BlobBytes, BlobUnavailable, MirrorFiles, ToolUnavailable, EvictBlobs>;

}  // namespace drover
