// The values of H. Jenkins seeds java.util.Random with the MD5 sum of a job's name, and so does
// this, so that a job which moves here keeps its times.
#pragma once

#include <cstdint>
#include <string_view>

namespace drover {

class NameHash {
 public:
  explicit NameHash(std::string_view name);

  /// The next of the name's numbers, from zero up to but not including `bound`.
  unsigned next_below(unsigned bound);

 private:
  std::uint64_t next_31_bits();

  std::uint64_t state_ = 0;
};

}  // namespace drover
