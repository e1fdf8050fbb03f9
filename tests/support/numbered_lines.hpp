// Output in which a lost or a repeated part shows.
#pragma once

#include <string>

namespace drover::test {

/// A number on each line, as `seq` prints them.
inline std::string numbered_lines(int first, int count) {
  std::string lines;
  for (int number = first; number < first + count; ++number) {
    lines.append(std::to_string(number)).append("\n");
  }
  return lines;
}

}  // namespace drover::test
