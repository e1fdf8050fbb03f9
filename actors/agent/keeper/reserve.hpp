// Room that a keeper takes when it starts, so that it can end its build on a disk that has filled.
// The file gives way to the `finally` steps and the log's last lines, and then becomes the result.
#pragma once

#include "actors/agent/build_folder.hpp"

namespace drover {

class Reserve {
 public:
  /// Where there is no room for it either, it does without.
  Reserve(const BuildFolder& folder, std::size_t step_count, bool has_outputs);

  /// Holds so much besides the result's own room, as far as the disk has it.
  void hold(std::uint64_t bytes);
  /// Lets go of half of that, or of all. False if there is nothing left to give.
  bool release_half();
  bool release();

  /// As BuildFolder::write_progress, into room that nobody else can have taken. Works once.
  void write_result(const KeeperProgress& progress);

 private:
  bool shrink_to(std::uint64_t bytes);

  const BuildFolder& folder_;
  std::optional<File> file_;
  std::uint64_t result_size_;
  std::uint64_t held_ = 0;
};

}  // namespace drover
