// Finds the JUnit XML files that a build's steps wrote, and writes their cases as one report, a
// block at a time. A file that was there before the steps, and hasn't changed, doesn't count.
#pragma once

#include <array>
#include <set>

#include "actors/streams/artifacts/packer.hpp"
#include "messages/test_report.hpp"

namespace drover {

struct CollectedTests {
  TestCounts counts;           ///< Of the cases that were written, even if there is a fault.
  std::string fault;           ///< Empty, or a clause for the build's `why`.
  bool has_no_report = false;  ///< Then that is the fault.
};

class TestCollector {
 public:
  /// For before the steps. It only calls `port.breathe`. The workspace need not exist yet.
  TestCollector(const fs::path& workspace, std::vector<std::string> globs, const PackerPort& port);

  /// For after the steps. Writes nothing if there is no case. A file that can't be read gives the
  /// cases before its fault, and hides no other file. Throws only what `mask` and `port` throw.
  CollectedTests collect(const std::function<std::string(std::string_view)>& mask,
                         const PackerPort& port);

  /// A file's inode and ctime. No step can set the ctime back, as it can the mtime.
  using Stamp = std::array<std::int64_t, 3>;

 private:
  fs::path workspace_;
  std::vector<std::string> globs_;
  std::set<Stamp> left_over_;
};

}  // namespace drover
