#include <doctest/doctest.h>

#include <array>

#include "actors/platform/compression.hpp"
#include "actors/streams/writer/log_inbox.hpp"
#include "actors/streams/writer/log_index.hpp"
#include "actors/streams/writer/log_reader.hpp"
#include "actors/streams/writer/log_store.hpp"
#include "tests/streams/fake_disk.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

std::string tail(const std::string& log, std::uint64_t lines) {
  const test::Scratch scratch;
  const File file(scratch.write("log", log + "not\nreadable\nyet"), O_RDONLY);
  return log.substr(to_number(tail_offset(file, ByteOffset{log.size()}, lines)));
}

TEST_CASE("a log's tail is what tail -n gives") {
  CHECK(tail("a\nb\nc\n", 2) == "b\nc\n");
  CHECK(tail("a\nb\nc", 2) == "b\nc");
  CHECK(tail("a\nb\n", 9) == "a\nb\n");
  CHECK(tail("\n\n\n", 2) == "\n\n");
  CHECK(tail("a\n", 0).empty());
  CHECK(tail("", 3).empty());
  for (const std::size_t width : {65534U, 65535U, 65536U, 200'000U}) {
    CHECK(tail("a\nb\n" + std::string(width, 'x') + "\n", 2).size() == width + 3);
  }
}

TEST_CASE("lines get the times of their first bytes, however the log is read") {
  const test::Scratch scratch;
  const std::string log = "one\ntwo\n\nthree";
  LogIndex(real_disk(), scratch / "index")
      .add({{ByteOffset{0}, 7ms}, {ByteOffset{5}, 61s}, {ByteOffset{9}, 100h + 1ms}});
  for (std::size_t block = 1; block <= log.size(); ++block) {
    Timestamper stamper(scratch / "index", ByteOffset{});
    std::string stamped;
    for (std::size_t at = 0; at < log.size(); at += block) {
      stamped += stamper.stamp(log.substr(at, block));
    }
    CHECK(stamped ==
          "[00:00:00.007] one\n[00:00:00.007] two\n[00:01:01.000] \n[100:00:00.001] three");
  }
  const File file(scratch.write("log", log), O_RDONLY);
  CHECK(starts_line(file, ByteOffset{4}));
  CHECK(Timestamper(scratch / "index", ByteOffset{6}, starts_line(file, ByteOffset{6}))
            .stamp("o\n\n") == "o\n[00:01:01.000] \n");
}

TEST_CASE("timestamps follow an index that appears and grows") {
  const test::Scratch scratch;
  Timestamper stamper(scratch / "index", ByteOffset{});
  CHECK(stamper.stamp("a\n") == "[--:--:--.---] a\n");
  LogIndex index(real_disk(), scratch / "index");
  index.add({{ByteOffset{2}, 1s}});
  CHECK(stamper.stamp("b\n") == "[00:00:01.000] b\n");
  index.add({{ByteOffset{4}, 2s}});
  CHECK(stamper.stamp("c\n") == "[00:00:02.000] c\n");
}

TEST_CASE("an index that is cut at any byte is taken up, and gets its marks back") {
  test::FakeDisk disk;
  const std::vector<TimeMark> marks{{ByteOffset{0}, 1ms}, {ByteOffset{3}, 258ms}};
  {
    LogIndex index(disk, "/home/index");
    index.add(marks);
    index.record_synced(ByteOffset{5});
  }
  const std::string whole = *disk.content("/home/index");
  CHECK(whole == "DRVINDX1" + encode_number(5) + encode_mark(marks[0]) + encode_mark(marks[1]));
  for (std::size_t size = 0; size <= whole.size(); ++size) {
    disk.open("/home/index")->resize(size);
    LogIndex index(disk, "/home/index");
    CHECK(index.synced() == ByteOffset{size >= 16 ? 5U : 0U});
    index.add(marks);
    index.record_synced(ByteOffset{5});
    CHECK(*disk.content("/home/index") == whole);
  }
}

TEST_CASE("builds that run together share their folder syncs") {
  test::FakeDisk disk;
  LogStore store("/home/builds", "/ram/staging", 0, disk);
  std::vector<LogStore::HomeFile> logs;
  const auto finish = [&] {
    for (const auto& log : std::exchange(logs, {})) {
      for (const FolderEntry& entry : log.entries) {
        entry.folder->cover(entry.ticket);
      }
    }
  };
  for (std::uint64_t number = 1; number <= 100; ++number) {
    logs.push_back(store.open_home({"job", number}, StreamKind::log));
    if (number % 50 == 0) {
      finish();
    }
  }
  CHECK(disk.sync_counts ==
        std::map<std::string, int>{{"/home", 1}, {"/home/builds", 1}, {"/home/builds/job", 2}});
  CHECK(disk.synced_content("/home/builds/job/100.log") != nullptr);
}

TEST_CASE("a store empties its staging folder, but not what a link in its place points to") {
  const test::Scratch scratch;
  const fs::path left = scratch.write("staging/old.log", "x");
  const fs::path other = scratch.write("other/file", "x");
  fs::create_directory_symlink(scratch / "other", scratch / "link");
  CHECK_THROWS(real_disk().make_private_folder(scratch / "link"));
  const LogStore store(scratch / "builds", scratch / "staging", 0);
  const LogStore linked(scratch / "builds", scratch / "link", 0);
  CHECK(!fs::exists(left));
  CHECK(fs::exists(other));
}

struct Inbox {
  Quota windows{0};
  LogInbox inbox{ByteOffset{gibibyte}, windows, {.least_window = 8}};
  Inbox() { inbox.grant(ByteOffset{}); }
};

TEST_CASE_FIXTURE(Inbox, "a writer takes only what comes next and is within credit") {
  inbox.accept({.bytes = "abc"});
  inbox.accept({.offset = ByteOffset{4}, .bytes = "after a gap"});
  inbox.accept({.offset = ByteOffset{UINT64_MAX}, .bytes = "far away"});
  inbox.accept({.bytes = "ab"});
  inbox.accept({.offset = ByteOffset{1},
                .is_packed = true,
                .bytes = compress("bcdefghijkl"),
                .marks = {{ByteOffset{1}, 1ms}, {ByteOffset{3}, 2ms}, {ByteOffset{8}, 3ms}}});
  const LogBatch batch = inbox.take();
  CHECK(batch.pieces == std::vector<std::string>{"abcdefgh"});
  CHECK(batch.marks == std::vector<TimeMark>{{ByteOffset{3}, 2ms}});
}

TEST_CASE_FIXTURE(Inbox, "a writer refuses a malformed chunk") {
  const std::string huge(chunk_size_limit + 1, 'x');
  CHECK(!inbox.accept({.bytes = huge}));
  CHECK(!inbox.accept({.is_packed = true, .bytes = compress(huge)}));
  CHECK(!inbox.accept({.is_packed = true, .bytes = "not zstd"}));
  CHECK(!inbox.accept({.bytes = "x", .marks = std::vector<TimeMark>(chunk_mark_limit + 1)}));
  CHECK(inbox.is_empty());
}

TEST_CASE("fifty backlogs share a bounded memory, and each gets enough to fill a far link") {
  test::FakeDisk disk;
  LogStore store("/home/builds", "/ram/staging", 0, disk);
  std::deque<LogInbox> inboxes;
  for (int count = 0; count < 50; ++count) {
    inboxes.emplace_back(ByteOffset{gibibyte}, store.window_quota(StreamKind::log), LogTuning{})
        .note_spool_end(ByteOffset{gibibyte});
  }
  std::array<ByteOffset, 50> credits{};
  for (int round = 0; round < 3; ++round) {
    std::uint64_t total = 0;
    for (std::size_t index = 0; index < credits.size(); ++index) {
      const ByteOffset written = credits[index];
      credits[index] = inboxes[index].grant(written);
      total += credits[index] - written;
      CHECK((round < 2 || credits[index] - written > 625'000));
    }
    CHECK(total < 45 * mebibyte);
  }
}

}  // namespace
}  // namespace drover
