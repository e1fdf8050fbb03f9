#include "actors/streams/writer/barrier.hpp"

#include <doctest/doctest.h>

#include <atomic>
#include <future>
#include <semaphore>
#include <stdexcept>

#include "actors/streams/writer/log_store.hpp"
#include "tests/streams/fake_disk.hpp"
#include "tests/support/eventually.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// Each round lasts until the test lets it go.
struct Rounds {
  explicit Rounds(Barrier::Clock::duration patience = 1h)
      : barrier(
            [this] {
              ++begun;
              go.acquire();
              if (fails) {
                throw std::runtime_error("the disk has failed");
              }
            },
            thread, patience) {}
  ~Rounds() { go.release(); }

  std::future<void> cover() {
    return std::async(std::launch::async, [this, ticket = barrier.ticket().value()] {
      barrier.cover(
          ticket, [this] { ++confirmed; }, [this] { ++alone; });
    });
  }

  std::atomic<int> begun = 0;
  std::atomic<int> confirmed = 0;
  std::atomic<int> alone = 0;
  bool fails = false;
  std::counting_semaphore<> go{0};
  Barrier barrier;
  Pool thread{1};
};

TEST_CASE_FIXTURE(Rounds, "all that is written during one round is covered by the next") {
  auto first = cover();
  REQUIRE(test::eventually([&] { return begun == 1; }));
  std::vector<std::future<void>> later(20);
  std::ranges::generate(later, [this] { return cover(); });
  go.release();
  first.get();
  REQUIRE(test::eventually([&] { return begun == 2; }));
  CHECK(confirmed == 1);
  go.release();
  later.clear();
  CHECK(begun == 2);
  CHECK(confirmed == 21);
  CHECK(alone == 0);
}

TEST_CASE_FIXTURE(Rounds, "a round that fails covers nothing") {
  fails = true;
  go.release();
  cover().get();
  CHECK(confirmed == 0);
  CHECK(alone == 1);
  CHECK(barrier.ticket());
}

TEST_CASE("a barrier that is slower than a file's own sync is left, and then rests") {
  Rounds rounds(1ms);
  rounds.cover().get();
  CHECK(rounds.confirmed == 0);
  CHECK(rounds.alone == 1);
  CHECK(!rounds.barrier.ticket());
}

TEST_CASE("behind the barrier, only the log whose bytes the disk has dropped fails") {
  test::FakeDisk disk;
  LogStore store("/home/builds", "/ram/staging", 0, disk, {.is_slow = [] { return true; }});
  const auto sound = store.open_home({"job", 1}, StreamKind::log);
  const auto failing = store.open_home({"job", 2}, StreamKind::log);
  sound.file->write_at(0, "one");
  failing.file->write_at(0, "two");
  disk.fails = [](auto, const std::string& path) { return path.ends_with("2.log"); };
  const auto calls = store.syncs_of(failing);
  for (const auto& call : store.syncs_of(sound)) {
    call();
  }
  CHECK_THROWS(calls.back()());
  CHECK(*disk.synced_content("/home/builds/job/1.log") == "one");
  CHECK(disk.sync_counts == std::map<std::string, int>{{"/home", 1}, {"all", 1}});
}

}  // namespace
}  // namespace drover
