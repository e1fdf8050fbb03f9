#include <doctest/doctest.h>

#include <atomic>
#include <future>
#include <latch>

#include "actors/platform/pipe_watcher.hpp"
#include "actors/platform/pool.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using test::eventually;

TEST_CASE("a task that waits long lends its place to the next") {
  std::promise<void> second;
  std::promise<std::future_status> first;
  Pool pool(1);
  pool.post([&] {
    pool.post([&] { second.set_value(); });
    const Pool::LongWait waiting;
    first.set_value(second.get_future().wait_for(std::chrono::seconds(30)));
  });
  CHECK(first.get_future().get() == std::future_status::ready);
}

TEST_CASE("a pool runs every task, from any number of threads") {
  std::atomic<int> done = 0;
  Pool pool(4);
  for (int outer = 0; outer < 100; ++outer) {
    pool.post([&] {
      for (int inner = 0; inner < 10; ++inner) {
        pool.post([&] { ++done; });
      }
    });
  }
  CHECK(eventually([&] { return done == 1000; }));
}

TEST_CASE("a pool runs as many blocked tasks as it has threads, and no more") {
  std::latch release(1);
  std::atomic<int> running = 0;
  std::atomic<int> done = 0;
  std::atomic<bool> crowded = false;
  Pool pool(3);
  for (int task = 0; task < 20; ++task) {
    pool.post([&] {
      if (++running > 3) {
        crowded = true;
      }
      release.wait();
      --running;
      ++done;
    });
  }
  CHECK(eventually([&] { return running >= 3; }));
  release.count_down();
  CHECK(eventually([&] { return done == 20; }));
  CHECK(!crowded);
}

TEST_CASE("stopping a pool finishes what has begun, and drops the rest") {
  std::atomic<bool> begun = false;
  bool finished = false;
  bool dropped_ran = false;
  Pool pool(1);
  pool.post([&] {
    begun = true;
    // Only a stopped pool lets go of a task at once.
    finished = eventually([&] {
      const auto witness = std::make_shared<int>();
      pool.post([witness, &dropped_ran] { dropped_ran = true; });
      return witness.use_count() == 1;
    });
  });
  REQUIRE(eventually([&] { return begun.load(); }));
  pool.stop();
  CHECK(finished);
  CHECK(!dropped_ran);
}

/// Writes down what a watcher reads, with "$" for the end.
struct Listening : test::Scratch {
  PipeWatcher::Watch watch(const std::string& name) {
    return watcher.watch(open_named_pipe(path() / name, O_RDONLY),
                         [this](const std::string& bytes) {
                           const std::lock_guard lock(mutex);
                           heard += bytes.empty() ? "$" : bytes;
                         });
  }
  Fd writer(const std::string& name) const { return open_named_pipe(path() / name, O_RDWR); }
  static void send(const Fd& pipe, char byte) { REQUIRE(::write(pipe.get(), &byte, 1) == 1); }
  bool hears(const std::string& expected) {
    return eventually([&] {
      const std::lock_guard lock(mutex);
      return heard == expected;
    });
  }

  std::mutex mutex;
  std::string heard;
  PipeWatcher watcher;
};

TEST_CASE_FIXTURE(Listening, "a watcher reports what was waiting, what arrives, and the end") {
  Fd pipe = writer("a");
  send(pipe, '1');
  const auto watching = watch("a");
  send(pipe, '2');
  CHECK(hears("12"));
  pipe.reset();
  CHECK(hears("12$"));
}

TEST_CASE_FIXTURE(Listening, "a pipe with no writer is reported as ended") {
  const auto watching = watch("a");
  CHECK(hears("$"));
}

TEST_CASE_FIXTURE(Listening, "a watch that is dropped hears no more") {
  const Fd first = writer("a");
  const Fd second = writer("b");
  watch("a").reset();
  const auto watching = watch("b");
  send(first, 'a');
  send(second, 'b');
  CHECK(hears("b"));
}

TEST_CASE_FIXTURE(Listening, "poking a full pipe neither blocks nor loses what it holds") {
  const Fd pipe = writer("a");
  const int capacity = ::fcntl(pipe.get(), F_SETPIPE_SZ, 4096);
  for (int count = 0; count < capacity + 10; ++count) {
    poke(pipe);
  }
  const auto watching = watch("a");
  CHECK(hears(std::string(static_cast<std::size_t>(capacity), '.')));
}

}  // namespace
}  // namespace drover
