// The parts that move a blob's bytes, and keep them on an agent.
#include <doctest/doctest.h>

#include <deque>
#include <random>

#include "actors/blobs/cached_blob.hpp"
#include "actors/blobs/layout.hpp"
#include "actors/blobs/send_window.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("a range set agrees with a plain map of bytes") {
  std::mt19937 random(3);
  for (int round = 0; round < 200; ++round) {
    RangeSet set;
    std::string model(64, '.');
    for (int step = 0; step < 12; ++step) {
      const std::uint64_t begin = random() % 56;
      const ByteRange range{begin, begin + random() % 9};
      const std::size_t gap = model.find('.', begin);
      const ByteRange expected{gap, std::min<std::uint64_t>(model.find('x', gap), range.end)};
      REQUIRE(set.first_gap(range) == (gap < range.end ? std::optional(expected) : std::nullopt));
      set.add(range);
      model.replace(begin, range.size(), range.size(), 'x');
      REQUIRE(set.bytes() == std::ranges::count(model, 'x'));
    }
  }
}

TEST_CASE("after a restart a partial jar keeps the parts that are sound") {
  const Scratch scratch;
  const CachedBlob jar(scratch / "jar", 100);
  jar.create();
  jar.store({{0, 3}, {10, 13}, {50, 53}}, "onetwosix");
  File(jar.data(), O_WRONLY).write_at(11, "!");
  File(jar.folder() / layout::journal, O_WRONLY | O_APPEND).write("torn");
  CachedBlob::load(jar.folder()).first.store({{70, 73}}, "ten");
  CHECK(CachedBlob::load(jar.folder()).second.ranges() ==
        std::vector<ByteRange>{{0, 3}, {50, 53}, {70, 73}});
}

TEST_CASE("the background window settles near what the link holds") {
  // 100 Mbit/s, so a batch takes 10 ms, and a round trip of 200 ms holds 20 batches.
  constexpr std::uint64_t batch = 125'000;
  std::atomic<std::uint64_t> everywhere = 0;
  SendWindow window(everywhere);
  SendWindow::Clock::time_point now;
  SendWindow::Clock::time_point link_free;
  std::deque<std::pair<std::uint64_t, SendWindow::Clock::time_point>> due;
  for (int step = 0; step < 2000; ++step) {
    while (window.is_open(true)) {
      link_free = std::max(link_free, now) + 10ms;
      due.emplace_back(window.sent(batch, true, now), link_free + 200ms);
    }
    now = due.front().second;
    window.stored(due.front().first, now);
    due.pop_front();
    REQUIRE((step < 500 || (due.size() >= 18 && due.size() <= 60)));
  }
  window.reset();
  CHECK(everywhere == 0);
}

}  // namespace
}  // namespace drover::test
