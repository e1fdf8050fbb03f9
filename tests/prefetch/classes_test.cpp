// What a java step's agent is sent, and in which order.
#include <doctest/doctest.h>

#include "actors/prefetch/jvm/jar_analysis.hpp"
#include "tests/prefetch/prefetching.hpp"
#include "tests/support/jars.hpp"

namespace drover::test {
namespace {

/// A prefetcher with one jar of 6 MiB.
struct Serving : Prefetching {
  std::string content = read_file(
      make_jar(scratch / "a.jar", {{"a", noise(3 * mebibyte)}, {"b", noise(3 * mebibyte, 2)}}));
  Digest digest = upload(content);
  ClassPath class_path{.files = {{"a.jar", digest, content.size()}}};
};

TEST_CASE_FIXTURE(Serving, "prefetch serves a jar only once it is granted, and only its bytes") {
  prefetcher.receive(
      CacheHolds{{{digest, 0, {{0, 5 * mebibyte}, {5 * mebibyte + 10, content.size()}}}}});
  prefetcher.receive(WantBlob{digest});
  prefetcher.receive(WantBytes{digest, {content.size(), content.size() + 10}});
  prefetcher.receive(WantBytes{digest, {9, 2}});
  settle();
  CHECK(batches.empty());
  prefetcher.grant({AttemptId{1}, {class_path}});
  settle();
  REQUIRE(batches.size() == 1);
  CHECK(bytes_of(batches[0]) == content.substr(5 * mebibyte, 10));
}

TEST_CASE_FIXTURE(Serving, "a request overtakes background bytes, and no byte travels twice") {
  prefetcher.receive(CacheHolds{});
  prefetcher.grant({AttemptId{1}, {class_path}});
  settle();
  const std::size_t before = batches.size();
  CHECK(prefetcher.summary().bytes_sent < 2 * mebibyte);
  prefetcher.receive(WantBytes{digest, {5 * mebibyte, 5 * mebibyte + 30}});
  settle();
  CHECK(batches.at(before).requested);
  CHECK(batches.at(before).pieces.at(0).ranges.at(0).begin == 5 * mebibyte);

  std::string copy(content.size(), '\0');
  std::size_t received = 0;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const BlobBytes batch = batches[index];
    std::string bytes = bytes_of(batch);
    received += bytes.size();
    for (const ByteRange& range : batch.pieces.at(0).ranges) {
      copy.replace(range.begin, range.size(), bytes, 0, range.size());
      bytes.erase(0, range.size());
    }
    prefetcher.receive(BytesStored{batch.sequence});
    settle();
  }
  CHECK(received == content.size());
  CHECK((copy == content));
}

TEST_CASE_FIXTURE(Serving, "a profile is learned only from a grant, and applies to a changed jar") {
  const auto offset_of = [&](const Digest& jar, const char* name) {
    const auto analysis = library->analyses.of(jar);
    std::size_t index = 0;
    while (analysis->entry(index).name != hash_of_name(name)) {
      REQUIRE(++index < analysis->entry_count());
    }
    return analysis->entry(index).extent.begin;
  };
  const JvmReads reads{"Tool", {digest}, {{0, offset_of(digest, "b")}, {7, 0}, {0, gibibyte}}};
  prefetcher.receive(reads);
  prefetcher.grant({AttemptId{1}, {class_path}, {"Tool"}});
  prefetcher.receive(JvmReads{"Other", reads.jars, reads.entries});
  settle();
  CHECK(library->profiles.count() == 0);
  prefetcher.receive(reads);
  settle();
  CHECK(library->profiles.find("Tool") == Profile{hash_of_name("b")});

  const std::string changed = read_file(
      make_jar(scratch / "b.jar", {{"a", noise(mebibyte)}, {"b", noise(2 * mebibyte, 3)}}));
  const Digest next = upload(changed);
  const std::uint64_t begin = offset_of(next, "b");
  Prefetcher other(library, PrefetchMode::full, outlets);
  other.receive(CacheHolds{});
  other.grant({AttemptId{2}, {{.files = {{"a.jar", next, changed.size()}}}}, {"Tool"}});
  settle();
  CHECK(batches.at(1).pieces.at(0).ranges.at(0).begin == begin);
  CHECK(other.summary().bytes_sent < 2 * mebibyte + 64 * kibibyte);
  other.receive(WantBytes{next, {begin, begin + 2 * mebibyte}});
  other.receive(JvmReads{"Tool", {next}, {{0, begin}, {0, offset_of(next, "a")}}});
  settle();
  CHECK(other.summary().counts.round_trips == 0);
  CHECK(other.summary().counts.hints_sent == 1);
  CHECK(other.summary().counts.hints_used == 1);
}

TEST_CASE_FIXTURE(Serving, "warming sends whole jars, and goes on after a reconnection") {
  prefetcher.warm({library->blobs.open(digest)});
  prefetcher.receive(CacheHolds{{{digest, 0, {{0, mebibyte}}}}});
  for (settle(); prefetcher.summary().bytes_in_flight > 0; settle()) {
    prefetcher.receive(BytesStored{batches.back().sequence});
  }
  CHECK(prefetcher.summary().bytes_sent == content.size() - mebibyte);
  CHECK(prefetcher.summary().warming_blobs == 0);
}

TEST_CASE_FIXTURE(Serving, "fifty silent agents share one analysis and one budget") {
  std::deque<Prefetcher> agents;
  for (int count = 0; count < 50; ++count) {
    agents.emplace_back(library, PrefetchMode::full, outlets).receive(CacheHolds{});
    agents.back().grant({AttemptId{1}, {class_path}});
    settle();
    CHECK(agents.back().summary().bytes_sent >= SendWindow::smallest / 2);
  }
  CHECK(library->analyses.made() == 1);
  CHECK(library->bytes_in_flight < SendWindow::shared_limit);
}

}  // namespace
}  // namespace drover::test
