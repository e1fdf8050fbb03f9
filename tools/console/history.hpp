// The last lines typed at the prompt, in a file that several consoles may share.
#pragma once

#include <histedit.h>

#include <memory>
#include <optional>
#include <string>

#include "actors/platform/file.hpp"

namespace drover::console {

class TypedLines {
 public:
  /// Without a file, or with one that can't be written, they last as long as this object.
  explicit TypedLines(std::optional<fs::path> file);

  /// Leaves out a line that is very long, or that begins with a blank.
  void add(const std::string& line);
  History* for_libedit() const { return lines_.get(); }

 private:
  using List = std::unique_ptr<History, decltype(&history_end)>;

  List load() const;
  void store(const fs::path& file, const std::string& line) const;

  std::optional<fs::path> file_;
  List lines_;
};

}  // namespace drover::console
