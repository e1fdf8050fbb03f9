#include "actors/master/mirrors/mirror_index.hpp"

#include <doctest/doctest.h>

namespace drover::test {
namespace {

using Digests = std::vector<Digest>;

const Digest one{{1}};
const Digest two{{2}};
const MirrorIndex::Time start{};
const MirrorIndex::Time later = start + MirrorIndex::protection;

TEST_CASE("a full mirror drops what has gone unused for longest, but nothing just handed out") {
  MirrorIndex index;
  index.put("a/old", one, mebibyte, start);
  index.put("a/twin", one, mebibyte, start);
  index.put("a/new", two, mebibyte, start);
  CHECK(index.bytes() == 2 * mebibyte);
  CHECK(index.trim_to(0, start).empty());
  index.find("a/twin", later);
  CHECK(index.trim_to(3 * mebibyte / 2, later) == Digests{two});
  CHECK(index.files() == 1);
  CHECK(index.trim_to(0, later).empty());
  CHECK(index.put("a/twin", two, 1, later) == Digests{one});
}

TEST_CASE("a journal that is cut anywhere gives no path a wrong blob") {
  MirrorIndex index;
  std::string journal = index.rewritten();
  index.put("a/b c", one, 1, start);
  index.put("a/b", two, 2, start);
  index.put("a/gone", {}, 2, start);
  journal += index.take_lines();
  CHECK(MirrorIndex::parse(journal, {one, two}).files() == 2);
  for (std::size_t size = 0; size <= journal.size(); ++size) {
    MirrorIndex read = MirrorIndex::parse(journal.substr(0, size), {one, two});
    REQUIRE(read.find("a/b", start).value_or(two) == two);
    REQUIRE(read.find("a/b c", start).value_or(one) == one);
  }
}

}  // namespace
}  // namespace drover::test
