// The limit on time marks, which a real build would take nine days to reach.
#include <doctest/doctest.h>

#include "actors/streams/writer/log_index.hpp"
#include "actors/streams/writer/log_reader.hpp"
#include "tests/support/paths.hpp"

namespace drover::stream_limits {
namespace {

TEST_CASE("past 16,777,216 time marks, a log's lines get the last time") {
  constexpr std::uint64_t limit = 16'777'216;
  const test::Scratch scratch;
  LogIndex index(real_disk(), scratch / "index");
  // Byte N is printed after N ms.
  std::vector<TimeMark> marks(65'536);
  for (std::uint64_t byte = 0; byte <= limit;) {
    for (TimeMark& mark : marks) {
      mark = {ByteOffset{byte}, Duration(byte)};
      ++byte;
    }
    index.add(marks);
  }
  CHECK(Timestamper(scratch / "index", ByteOffset{limit - 2}).stamp("\n\n\n") ==
        "[04:39:37.214] \n[04:39:37.215] \n[04:39:37.215] \n");
}

}  // namespace
}  // namespace drover::stream_limits
