#include "tools/http/routes/log_stream.hpp"

#include <doctest/doctest.h>

#include <random>

#include "tests/support/paths.hpp"

using namespace drover;
using namespace drover::http;

namespace {

const std::string opening = "[drover] Build 1 of a\n";

/// Stands in for the farm: a test says how far the log has got, and wakes whoever waits.
struct Log {
  void publish(const std::string& content, bool is_final = false, const char* name = "log") {
    extent = {scratch.write(name, content).string(), ByteOffset{content.size()}, is_final};
    if (waiter) {
      std::exchange(waiter, nullptr)(extent);
    }
  }

  void open(std::uint64_t from, bool follow, std::uint64_t known_size = 0) {
    const auto await = [this](ByteOffset offset, bool wait, const auto& then) {
      if (wait && !extent.is_final && extent.readable <= offset) {
        waiter = then;
      } else {
        then(extent);
      }
    };
    stream = std::make_shared<LogStream>(
        await, opening, LogStream::Range{ByteOffset{from}, ByteOffset{known_size}, follow});
  }

  void read_piece() {
    stream->next([this](Result<Piece> piece) {
      CHECK(piece.value().bytes.size() <= 64 * kibibyte);
      text += piece.value().bytes;
      has_ended = piece.value().is_last;
    });
  }

  const std::string& read_on() {
    while (!has_ended && !waiter) {
      read_piece();
    }
    return text;
  }

  test::Scratch scratch;
  LogExtent extent;
  std::function<void(Result<LogExtent>)> waiter;
  std::shared_ptr<LogStream> stream;
  std::string text;
  bool has_ended = false;
};

}  // namespace

TEST_CASE("a follower gets exactly the final log from its offset, however the log grows") {
  std::mt19937 random(1);
  for (int round = 0; round < 20; ++round) {
    std::string content = opening;
    const std::size_t size = random() % 300'000;
    while (content.size() < size) {
      content += std::to_string(random());
    }
    const std::size_t from = round % 2 == 0 ? random() % 30 : random() % content.size();
    Log log;
    log.open(from, true);
    for (std::size_t shown = 5; shown < content.size(); shown += random() % 100'000) {
      log.read_on();
      log.publish(content.substr(0, shown));
      REQUIRE_FALSE(log.has_ended);
    }
    log.publish(content, true);
    CHECK((log.read_on() == content.substr(from)));
    CHECK(log.has_ended);
  }
}

TEST_CASE("a log that has nothing yet shows its opening line") {
  Log log;
  log.open(0, false);
  CHECK(log.read_on() == opening);
  CHECK(log.has_ended);
}

TEST_CASE("a build that never started has its opening line for a log, and no file") {
  Log log;
  log.extent = {(log.scratch / "absent").string(), ByteOffset{opening.size()}, true};
  log.open(0, true, opening.size());
  CHECK(log.stream->start_of_last(10) == ByteOffset{});
  CHECK(log.read_on() == opening);
  CHECK(log.has_ended);
}

TEST_CASE("an offset past the end of a finished log gives nothing") {
  Log log;
  log.publish(opening, true);
  log.open(1000, true);
  CHECK(log.read_on().empty());
  CHECK(log.has_ended);
}

TEST_CASE("a reader follows a staged log home, and ends where the log stood when it asked") {
  const std::string content = opening + std::string(200'000, 'a');
  Log log;
  log.publish(content, false, "staged");
  log.open(0, false);
  log.read_piece();
  fs::remove(log.scratch / "staged");
  log.publish(content + "more", true, "home");
  CHECK((log.read_on() == content));
}

TEST_CASE("a log that is shorter than promised is an error, never an end") {
  Log log;
  log.publish(opening + std::string(200'000, 'a'), true);
  log.open(0, false);
  fs::resize_file(log.scratch / "log", 100'000);
  CHECK_THROWS_WITH(log.read_on(), doctest::Contains("missing from byte 100000"));
  CHECK_FALSE(log.has_ended);

  fs::remove(log.scratch / "log");
  CHECK_THROWS_AS(log.open(0, true), Error);
  log.extent = {};
  CHECK_THROWS_WITH(log.open(0, false, 1000), doctest::Contains("try again"));
}
