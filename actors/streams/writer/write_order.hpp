// What a writer's state asks of its files, and what it hears back.
#pragma once

#include "messages/log.hpp"

namespace drover {

/// Bytes that follow one another. Large chunks stay as they came, so that they are never copied.
struct LogBatch {
  std::vector<std::string> pieces;
  std::vector<TimeMark> marks;
};

struct WriteOrder {
  enum class Kind {
    open,       ///< Lock the log, and report what an earlier writer left.
    append,     ///< Write the batch to the file at home.
    stage,      ///< Write the batch, which may be empty, to the staged file.
    copy_home,  ///< Copy from the staged file to the one at home.
    unstage,    ///< Delete the staged file.
    trim,       ///< Cut the file at home off at `to`.
    record,     ///< Note in the index that the log is synced up to `to`.
  };

  Kind kind = Kind::open;
  ByteOffset from{};
  ByteOffset to{};
  LogBatch batch;
};

struct WriteReport {
  ByteOffset size{};    ///< After `open`: the length of the file, which proves nothing.
  ByteOffset synced{};  ///< After `open`: how much of it is known to be synced.
  /// Why staging could not do its part. This is no failure, as the log can do without it.
  std::string staging_fault;
};

}  // namespace drover
