#include <doctest/doctest.h>

#include <thread>

#include "actors/platform/compression.hpp"
#include "actors/streams/shipper/shipper_state.hpp"
#include "actors/streams/spool/spool_format.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "actors/streams/spool/spool_writer.hpp"
#include "tests/streams/fake_disk.hpp"
#include "tests/support/numbered_lines.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// Reads on from `shipped`, and frees all that it has.
bool ship(SpoolReader& reader, std::string& shipped) {
  const ByteOffset end{shipped.size()};
  const auto report = reader.perform({.free_before = end, .read_from = end, .read_limit = 1000});
  shipped += report.chunk ? report.chunk->bytes : "";
  return report.chunk.has_value();
}

TEST_CASE("a spool of any limit takes no more than that, and has room again once it is freed") {
  const std::string log = test::numbered_lines(0, 200);
  for (const std::uint64_t limit : {1U, 2U, 7U, 8U, 100U}) {
    CAPTURE(limit);
    const test::Scratch scratch;
    SpoolWriter writer(scratch / "spool", limit);
    SpoolReader reader(scratch / "spool");
    REQUIRE(writer.append(log) == limit);
    REQUIRE(writer.append(log) == 0);
    std::string shipped;
    while (shipped.size() < log.size()) {
      REQUIRE(ship(reader, shipped));
      while (ship(reader, shipped)) {
      }
      writer.append(std::string_view(log).substr(shipped.size()));
    }
    CHECK(shipped == log);
    CHECK(real_disk().list(scratch / "spool").size() == 2);
    CHECK(spool_end(scratch / "spool") == ByteOffset{log.size()});
  }
}

TEST_CASE("a spool can be written and shipped at the same time") {
  const test::Scratch scratch;
  const std::string log = test::numbered_lines(0, 100'000);
  const std::jthread keeper([&](const std::stop_token& stop) {
    SpoolWriter writer(scratch / "spool", 64 * kibibyte);
    for (std::string_view rest = log; !rest.empty() && !stop.stop_requested();) {
      rest.remove_prefix(writer.append(rest.substr(0, 777)));
      std::this_thread::yield();
    }
  });
  SpoolReader reader(scratch / "spool");
  std::string shipped;
  while (shipped.size() < log.size()) {
    if (!ship(reader, shipped)) {
      std::this_thread::yield();
    }
  }
  CHECK((shipped == log));
}

TEST_CASE("a missing spool is empty") {
  CHECK(spool_end(test::Scratch() / "none") == ByteOffset{});
}

TEST_CASE("a spool's end is found even while its shipper frees it") {
  test::FakeDisk disk;
  SpoolWriter("/home/spool", 80, disk).append(std::string(75, 'x'));
  SpoolReader shipper("/home/spool", disk);
  disk.fails = [&, is_first = true](auto, const auto&) mutable {
    if (std::exchange(is_first, false)) {
      shipper.perform({.free_before = ByteOffset{50}});
    }
    return false;
  };
  CHECK(spool_end("/home/spool", disk) == ByteOffset{75});
  CHECK(spool::first_segment(disk, "/home/spool") == ByteOffset{50});
}

struct Spool {
  test::FakeDisk disk;
  fs::path folder = "/home/spool";
  SpoolWriter writer{folder, gibibyte, disk};
  SpoolReader reader{folder, disk};

  LogChunk read(std::uint64_t from = 0, bool pack = false) {
    return reader
        .perform({.read_from = ByteOffset{from}, .read_limit = chunk_size_limit, .pack = pack})
        .chunk.value();
  }
};

TEST_CASE_FIXTURE(Spool, "a spool's files keep their format") {
  writer.append("hi", 258ms);
  CHECK(*disk.content(folder / "0.bytes") == "DRVSPOL10" + std::string(39, ' ') + "hi");
  CHECK(*disk.content(folder / "0.times") == std::string("\0\0\0\0\0\0\0\0\2\1\0\0\0\0\0\0", 16));
}

TEST_CASE_FIXTURE(Spool, "a spool of another version is refused by name") {
  writer.append("hi");
  disk.open(folder / "0.bytes")->write_at(0, "DRVSPOL2");
  CHECK_THROWS_WITH(read(), "/home/spool/0.bytes is damaged, or was written by a newer drover");
}

TEST_CASE_FIXTURE(Spool, "a second keeper can't write over a spool") {
  writer.append("hi");
  CHECK_THROWS_WITH(SpoolWriter(folder, 100, disk), "/home/spool already holds a spool");
}

TEST_CASE_FIXTURE(Spool, "a full disk shortens an append and loses nothing") {
  const std::string log = test::numbered_lines(0, 1000);
  writer.append(log.substr(0, 10), 0ms);
  disk.fails = [](auto call, const auto&) { return call == test::FakeDisk::Call::write; };
  const std::size_t taken = 10 + writer.append(log.substr(10), 0ms);
  REQUIRE(taken < log.size());
  CHECK(read().bytes == log.substr(0, taken));
  disk.fails = nullptr;
  writer.append(log.substr(taken), 0ms);
  CHECK(read().bytes == log);
}

TEST_CASE_FIXTURE(Spool, "bytes are marked when they are printed, at most once in 50 ms") {
  for (const Duration elapsed : {10ms, 59ms, 60ms, 5000ms}) {
    writer.append("ab", elapsed);
  }
  CHECK(read().marks ==
        std::vector<TimeMark>{{{}, 10ms}, {ByteOffset{4}, 60ms}, {ByteOffset{6}, 5000ms}});
  CHECK(read(5).marks == std::vector<TimeMark>{{ByteOffset{6}, 5000ms}});
}

TEST_CASE_FIXTURE(Spool, "a chunk ends early rather than carry too many marks") {
  for (int second = 0; second < 1500; ++second) {
    writer.append(".", second * 1s);
  }
  CHECK(read().bytes.size() == chunk_mark_limit);
  CHECK(read(chunk_mark_limit).marks.size() == 1500 - chunk_mark_limit);
}

TEST_CASE_FIXTURE(Spool, "a chunk is packed on request") {
  writer.append(test::numbered_lines(0, 5000));
  CHECK(!read().is_packed);
  CHECK(read(0, true).is_packed);
  CHECK(decompress(read(0, true).bytes, chunk_size_limit) == test::numbered_lines(0, 5000));
}

TEST_CASE("after a power cut a spool yields only true bytes") {
  const std::string log = test::numbered_lines(0, 2000);
  std::size_t longest = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    test::FakeDisk disk(seed);
    SpoolWriter("/home", gibibyte, disk).append(log);
    disk.lose_power();
    SpoolReader reader("/home", disk);
    std::string shipped;
    while (ship(reader, shipped)) {
    }
    REQUIRE(log.starts_with(shipped));
    longest = std::max(longest, shipped.size());
  }
  CHECK(longest > 0);
}

TEST_CASE("a shipper whose disk is nearly full asks for a flush, though its spool is not") {
  ShipperState shipper(gibibyte);
  const SteadyTime now;
  const auto look = [&] {
    const SpoolOrder order = shipper.next_order(now).value();
    shipper.order_ended(SpoolReport{.end = ByteOffset{10}, .is_disk_full = order.check_disk});
    return shipper.next_messages(now);
  };
  shipper.connect(true);
  REQUIRE(std::holds_alternative<OpenLog>(look().at(0)));
  shipper.receive(ResumeLog{ByteOffset{10}}, now);
  shipper.receive(LogAck{.written = ByteOffset{10}, .credit = ByteOffset{99}}, now);
  CHECK(shipper.next_messages(now).empty());
  shipper.tick(now);
  CHECK(std::get<FlushLog>(look().at(0)).offset == ByteOffset{10});
}

}  // namespace
}  // namespace drover
