// What the master keeps for the prefetch actors of all agents. Thread-safe; every call may block.
#pragma once

#include <atomic>

#include "actors/blobs/blob_store.hpp"
#include "actors/prefetch/jvm/jar_analyses.hpp"
#include "actors/prefetch/jvm/profile_store.hpp"
#include "actors/prefetch/maven/recorded_sets.hpp"

namespace drover {

struct Library {
  explicit Library(const fs::path& folder, BlobStore::Replicate replicate = {})
      : blobs(folder, std::move(replicate)),
        profiles(folder / "profiles"),
        recorded_sets(folder / "dependencies") {}

  BlobStore blobs;  ///< Jars and tools. Each mirror has a store of its own.
  JarAnalyses analyses{blobs};
  ProfileStore profiles;
  RecordedSets recorded_sets;
  /// What has been sent to all agents together, and not yet been stored by them.
  std::atomic<std::uint64_t> bytes_in_flight = 0;
};

}  // namespace drover
