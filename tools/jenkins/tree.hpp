// Jenkins's `tree` parameter, which names the properties that a caller wants:
//
//   jobs[name,builds[number,result]{0,5}],mode
#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

namespace drover::jenkins {

struct Tree {
  /// Throws an Error that says where the text goes wrong.
  static Tree parse(std::string_view text);

  /// What is wanted of a property, by its name or by `*`. Null if it isn't wanted.
  const Tree* branch(std::string_view property) const;

  std::string name;
  std::vector<Tree> branches;
  /// Of a list, the elements from `first` up to but not including `end`.
  std::uint64_t first = 0;
  std::uint64_t end = std::numeric_limits<std::uint64_t>::max();
};

}  // namespace drover::jenkins
