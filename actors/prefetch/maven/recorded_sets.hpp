// What each job's recent builds took from its mirrors. Thread-safe; every call may block.
//
// A set belongs to a job and its list of mirrors. Its heading is "drover dependencies 1\n", and its
// body has a line "AGE MIRROR PATH" for each file: AGE builds have done without it since its last
// use, and MIRROR is a place in that list. Only files that never change are recorded, so a set can
// cost needless bytes but never decides what a build gets.
#pragma once

#include <mutex>
#include <vector>

#include "actors/prefetch/profile_folder.hpp"

namespace drover {

struct RecordedFile {
  std::string path;
  std::size_t mirror = 0;

  bool operator==(const RecordedFile&) const = default;
};

/// The files of the latest build in the order of first use, and then what earlier builds add.
using RecordedSet = std::vector<RecordedFile>;

class RecordedSets {
 public:
  /// One or two builds that fail early must not make the next one slow.
  static constexpr unsigned age_limit = 4;

  explicit RecordedSets(fs::path folder)
      : files_(std::move(folder), "drover dependencies 1\n", 10'000) {}

  RecordedSet find(const std::string& job, const std::vector<std::string>& mirrors);
  void learn(const std::string& job, const std::vector<std::string>& mirrors,
             const RecordedSet& used);

 private:
  std::mutex mutex_;
  ProfileFolder files_;
};

}  // namespace drover
