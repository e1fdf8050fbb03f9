// The files that make up one stream on the master.
#pragma once

#include <vector>

#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/reports/format.hpp"

namespace drover {

struct StreamFiles {
  /// `file` ends in the name of a StreamKind.
  explicit StreamFiles(const fs::path& file) : bytes(file), index(file.string() + ".index") {
    if (file.extension() == ".log") {
      index = fs::path(file).replace_extension(".index");
    } else {
      summary = file.extension() == ".artifacts" ? contents_beside(file) : failures_beside(file);
    }
  }

  /// In the order in which to delete them.
  std::vector<fs::path> all() const {
    return summary.empty() ? std::vector{index, bytes} : std::vector{summary, index, bytes};
  }

  fs::path bytes;
  fs::path index;
  fs::path summary;  ///< What verifying it leaves. A log has none.
};

}  // namespace drover
