// Ways to read a log other than plainly by offset. They block, and their memory is flat.
#pragma once

#include "actors/streams/time_marks.hpp"

namespace drover {

/// Where the last `lines` lines before `end` begin. A last line without a newline counts as one.
ByteOffset tail_offset(const File& log, ByteOffset end, std::uint64_t lines);

/// Whether a line begins at `offset`.
bool starts_line(const File& log, ByteOffset offset);

/// Puts "[HH:MM:SS.mmm] " before each line: how long after the build's start it was printed. Where
/// the index doesn't say, there are dashes for the digits.
class Timestamper {
 public:
  /// `index` is LogStore::index_of the build, and need not exist.
  Timestamper(fs::path index, ByteOffset from, bool starts_line = true)
      : index_(std::move(index)), offset_(from), starts_line_(starts_line) {}

  /// For an opening line that is served before the log has an index.
  void assume_start();
  /// Takes the log's next bytes. Empty lines make the result sixteen times as long.
  std::string stamp(std::string_view bytes);

 private:
  fs::path index_;
  ByteOffset offset_;
  bool starts_line_;
  std::optional<MarkCursor> marks_;
  std::string prefix_ = "[--:--:--.---] ";
};

}  // namespace drover
