#include <doctest/doctest.h>

#include "actors/platform/compression.hpp"
#include "actors/streams/spool/spool_writer.hpp"
#include "actors/streams/stream_actors.hpp"
#include "actors/streams/writer/log_reader.hpp"
#include "tests/streams/fake_disk.hpp"
#include "tests/support/numbered_lines.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/test_node.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr auto writer_id = "master/log-writer/job#1";
constexpr auto shipper_id = "master/log-shipper/job#1";

struct Folders {
  test::Scratch scratch;
  test::FakeDisk fake_disk;
};

/// A keeper, a shipper and a writer on real files.
struct Pipeline : Folders, test::TestNode {
  const AttemptName build{"job", 1};
  std::uint64_t spool_limit = 64 * mebibyte;
  std::uint64_t log_limit = gibibyte;
  std::shared_ptr<LogStore> store =
      std::make_shared<LogStore>(scratch / "builds", scratch / "staging", 16 * mebibyte);
  std::optional<SpoolWriter> keeper;
  LogWriterActor writer;
  LogShipperActor shipper;
  std::string printed;

  void start(LogPolicy policy) {
    keeper.emplace(scratch / "spool", spool_limit);
    shipper = spawn_shipper(root(), StreamKind::log, build, scratch / "spool", spool_limit);
    start_writer(policy);
  }

  void start_writer(LogPolicy policy) {
    writer = spawn_writer(root(), StreamKind::log, store, build, policy, log_limit);
    send(shipper, ShipTo{writer});
  }

  void print(std::string_view bytes, Duration elapsed = {}) {
    printed += bytes;
    while (!bytes.empty()) {
      const std::size_t taken = keeper->append(bytes, elapsed);
      REQUIRE(taken > 0);
      bytes.remove_prefix(taken);
      send(shipper, SpoolGrew{});
    }
  }

  void use_fake_disk() {
    store = std::make_shared<LogStore>("/home/builds", "/ram/staging", mebibyte, fake_disk);
  }

  LogStatus status() { return ask<LogStatus>(writer, GetLog{}); }
  LogExtent extent() { return ask<LogExtent>(writer, AwaitLog{}); }
  int sync_count() { return state_of(writer_id)["syncs"]; }
  LogStatus seal() { return ask<LogStatus>(writer, SealLog{keeper->end()}); }

  void check_sealed_whole() {
    const LogStatus sealed = seal();
    CHECK(sealed.durable == ByteOffset{printed.size()});
    CHECK(sealed.trouble.empty());
    CHECK(extent().is_final);
    CHECK(extent().file == store->file_of(build).string());
    CHECK((store->disk().open(extent().file)->read_at(0, printed.size() + 1) == printed));
    CHECK(store->disk().open_to_read(store->staged_file_of(build)).get() == nullptr);
  }
};

TEST_CASE("a log arrives byte for byte under every policy") {
  for (const auto policy : {LogPolicy::durable, LogPolicy::batched, LogPolicy::staged}) {
    Pipeline pipeline;
    pipeline.start(policy);
    pipeline.print(std::string("a\377\0b", 4));
    pipeline.print(test::numbered_lines(0, 1'300'000));
    pipeline.check_sealed_whole();
    CHECK(pipeline.state_of(writer_id)["policy"] == std::string(name_of(policy)));
    CHECK(pipeline.state_of(writer_id)["job"] == "job");
    CHECK(pipeline.state_of(shipper_id)["spool_bytes"] < 8 * mebibyte);
  }
}

TEST_CASE_FIXTURE(Pipeline, "a printed line reaches a follower at once, though syncs hang") {
  syncs.held = true;
  start(LogPolicy::batched);
  print("first\n");
  advance(15s);
  REQUIRE(syncs.waiting() > 0);
  const auto follower = request<LogExtent>(writer, AwaitLog{ByteOffset{6}});
  CHECK(state_of(writer_id)["followers"] == 1);
  print("second\n");
  CHECK(follower->value().readable == ByteOffset{13});
  CHECK(read_file(follower->value().file) == printed);
}

TEST_CASE_FIXTURE(Pipeline,
                  "on a slow disk a short end goes to the store, and the agent keeps it") {
  std::vector<LogTail> tails;
  bool has_room = true;
  const SlowDiskAids aids{[] { return true; },
                          [&](const LogTail& tail) {
                            tails.push_back(tail);
                            return has_room;
                          }};
  store = std::make_shared<LogStore>("/home/builds", "/ram/staging", mebibyte, fake_disk, aids);
  start(LogPolicy::batched);
  print("synced\n");
  advance(16s);
  print("tail\n");
  SUBCASE("short") {
    check_sealed_whole();
    CHECK(tails.at(0).from == ByteOffset{7});
    CHECK(decompress(tails.at(0).packed, LogTail::limit) == "tail\n");
    CHECK(state_of(shipper_id)["durable_bytes"] == 7);
    CHECK(sync_count() == 1);
    return;
  }
  SUBCASE("long") { print(std::string(LogTail::limit, 'x')); }
  SUBCASE("the store is full") { has_room = false; }
  check_sealed_whole();
  CHECK(*fake_disk.synced_content(store->file_of(build)) == printed);
}

TEST_CASE_FIXTURE(Pipeline, "a follower of a quiet log is answered after a few seconds") {
  start(LogPolicy::batched);
  const auto follower = request<LogExtent>(writer, AwaitLog{});
  CHECK(!follower->has_value());
  advance(5s);
  CHECK(!follower->value().is_final);
}

TEST_CASE_FIXTURE(Pipeline, "a durable log shows nothing unsynced, and one sync covers all") {
  syncs.held = true;
  start(LogPolicy::durable);
  for (int line = 0; line < 20; ++line) {
    print("line\n");
  }
  CHECK(status().readable == ByteOffset{});
  syncs.held = false;
  run();
  CHECK(status().readable == keeper->end());
  CHECK(sync_count() == 2);
}

TEST_CASE_FIXTURE(Pipeline, "a batched log is synced by time and by size") {
  start(LogPolicy::batched);
  print("line\n");
  advance(14s);
  CHECK(sync_count() == 0);
  advance(1s);
  CHECK(status().durable == keeper->end());
  print(std::string(16 * mebibyte, 'x'));
  CHECK(status().durable == keeper->end());
  advance(60s);
  CHECK(sync_count() == 2);
}

TEST_CASE_FIXTURE(Pipeline, "a staged log is synced once, at its seal, beside its folders") {
  start(LogPolicy::staged);
  print(test::numbered_lines(0, 1000));
  advance(60s);
  CHECK(sync_count() == 0);
  CHECK(extent().file == store->staged_file_of(build).string());
  syncs.held = true;
  const auto sealed = request<LogStatus>(writer, SealLog{keeper->end()});
  CHECK(!sealed->has_value());
  REQUIRE(syncs.waiting() == 1);  // The copy home.
  syncs.held = false;
  syncs.run_one();
  syncs.held = true;
  run();
  CHECK(syncs.waiting() == 4);
  syncs.held = false;
  run();
  check_sealed_whole();
  CHECK(sync_count() == 1);
}

TEST_CASE_FIXTURE(Pipeline, "a seal waits for the log's tail") {
  start(LogPolicy::batched);
  print("start\n");
  const auto sealed = request<LogStatus>(writer, SealLog{ByteOffset{9}});
  CHECK(!sealed->has_value());
  print("END");
  CHECK(sealed->value().durable == ByteOffset{9});
}

TEST_CASE_FIXTURE(Pipeline, "a seal of size zero gives up waiting, and ends the log") {
  start(LogPolicy::staged);
  print("start\n");
  const auto first = request<LogStatus>(writer, SealLog{ByteOffset{99}});
  CHECK(ask<LogStatus>(writer, SealLog{}).durable == ByteOffset{6});
  CHECK(first->value().durable == ByteOffset{6});
  print("late\n");
  CHECK(read_file(store->file_of(build)) == "start\n");
}

TEST_CASE_FIXTURE(Pipeline, "a staged log that doesn't fit the quota moves to batched") {
  store = std::make_shared<LogStore>(scratch / "builds", scratch / "staging", 100);
  start(LogPolicy::staged);
  print("small\n");
  CHECK(status().policy == LogPolicy::staged);
  print(test::numbered_lines(0, 1000));
  CHECK(status().policy == LogPolicy::batched);
  CHECK(store->staging_quota().used() == 0);
  check_sealed_whole();
}

TEST_CASE_FIXTURE(Pipeline, "followers find a quiet log again after staging is wiped") {
  start(LogPolicy::staged);
  print("line\n");
  remove_tree(scratch / "staging");
  CHECK(!fs::exists(extent().file));
  CHECK(read_file(extent().file) == printed);
}

TEST_CASE_FIXTURE(Pipeline, "a staged log is flushed before its spool is full") {
  spool_limit = 1000;
  start(LogPolicy::staged);
  for (int line = 0; line < 100; ++line) {
    print(std::string(100, 'x'));
  }
  CHECK(status().policy == LogPolicy::staged);
  CHECK(sync_count() <= printed.size() / (spool_limit / 4));
  check_sealed_whole();
}

TEST_CASE("a failed write or sync acknowledges nothing, is named, and is made good") {
  using Call = test::FakeDisk::Call;
  for (const Call broken : {Call::open, Call::write, Call::sync, Call::sync_folder}) {
    Pipeline pipeline;
    pipeline.use_fake_disk();
    pipeline.fake_disk.fails = [broken](Call call, const auto&) { return call == broken; };
    pipeline.start(LogPolicy::durable);
    pipeline.print("precious\n");
    pipeline.advance(20s);
    CHECK(pipeline.status().trouble.find("/home") != std::string::npos);
    CHECK(pipeline.state_of(shipper_id)["durable_bytes"] == 0);
    pipeline.fake_disk.fails = nullptr;
    pipeline.advance(2s);
    pipeline.check_sealed_whole();
    CHECK(*pipeline.fake_disk.synced_content("/home/builds/job/1.log") == "precious\n");
  }
}

TEST_CASE_FIXTURE(Pipeline,
                  "a new writer waits for its predecessor's work, then takes up the log") {
  start(LogPolicy::durable);
  print("one\n", 1s);
  syncs.held = true;
  print("two\n", 2s);
  crash(writer_id);
  start_writer(LogPolicy::durable);
  CHECK(status().trouble.starts_with("an earlier writer is still at work"));
  syncs.held = false;
  advance(1s);
  print("three\n", 3s);
  check_sealed_whole();
  CHECK(Timestamper(store->index_of(build), ByteOffset{}).stamp(printed) ==
        "[00:00:01.000] one\n[00:00:02.000] two\n[00:00:03.000] three\n");
}

TEST_CASE_FIXTURE(Pipeline, "with no agent, a new writer seals only what is known to be synced") {
  start(LogPolicy::batched);
  print("synced\n");
  advance(15s);
  print("not synced\n");
  crash(shipper_id);
  for (const std::uint64_t size : {0U, 7U, 0U}) {
    crash(writer_id);
    start_writer(LogPolicy::batched);
    CHECK(ask<LogStatus>(writer, SealLog{ByteOffset{size}}).durable == ByteOffset{7});
    CHECK(read_file(store->file_of(build)) == "synced\n");
  }
  store->remove(build);
  CHECK(fs::is_empty(scratch / "builds" / "job"));
}

TEST_CASE_FIXTURE(Pipeline, "nothing is sent twice across a reconnection") {
  start(LogPolicy::staged);
  print("before\n");
  send(shipper, ShipTo{});
  print("while away\n");
  CHECK(status().readable == ByteOffset{7});
  send(shipper, ShipTo{writer});
  check_sealed_whole();
  CHECK(state_of(shipper_id)["wire_bytes"] == printed.size());
}

TEST_CASE_FIXTURE(Pipeline, "a shipper frees nothing on another's word") {
  spool_limit = 80;
  syncs.held = true;
  start(LogPolicy::batched);
  print(std::string(30, 'x'));
  send(shipper, LogAck{ByteOffset{30}, ByteOffset{30}, ByteOffset{99}});
  CHECK(state_of(shipper_id)["spool_bytes"] == 30);
}

TEST_CASE_FIXTURE(Pipeline, "a writer stores nothing past the limit and its slack, and says so") {
  log_limit = 10;
  start(LogPolicy::batched);
  print(std::string(mebibyte, 'x'));
  CHECK(seal().trouble.ends_with("passed the job's limit"));
  CHECK(fs::file_size(store->file_of(build)) == 10 + log_limit_slack);
}

TEST_CASE_FIXTURE(Pipeline, "a log whose freed start has gone holds up no step") {
  spool_limit = 80;
  start(LogPolicy::durable);
  print(test::numbered_lines(0, 100));
  crash(writer_id);
  fs::rename(store->file_of(build), scratch / "away");
  start_writer(LogPolicy::durable);
  SUBCASE("it is sealed short, and says so") {
    print(test::numbered_lines(0, 100));
    CHECK(seal().durable == ByteOffset{});
    CHECK(seal().trouble.starts_with("the log ends after 0 bytes"));
  }
  SUBCASE("it goes on if the file is back before the spool needs room") {
    print(test::numbered_lines(0, 10));
    advance(30s);
    crash(writer_id);
    fs::rename(scratch / "away", store->file_of(build));
    start_writer(LogPolicy::durable);
    check_sealed_whole();
  }
}

}  // namespace
}  // namespace drover
