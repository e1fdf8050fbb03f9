// The parts that move and keep a jar's bytes, without actors.
#include <doctest/doctest.h>

#include <csignal>
#include <deque>
#include <numeric>
#include <random>

#include "actors/classes/cached_jar.hpp"
#include "actors/classes/java_guard.hpp"
#include "actors/classes/launcher_protocol.hpp"
#include "actors/classes/layout.hpp"
#include "actors/classes/prefetcher.hpp"
#include "actors/platform/compression.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"
#include "tests/classes/jars.hpp"
#include "tests/support/eventually.hpp"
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

TEST_CASE("the store keeps an upload only if it is committed with the right digest") {
  const Scratch scratch;
  JarStore store(scratch.path());
  const Digest digest{sha256("right")};
  const auto begin = [&](const char* bytes) {
    auto begun = store.begin_upload(digest);
    begun->append(bytes);
    return begun;
  };
  begin("right");
  CHECK_THROWS_AS(begin("wrong")->commit(), Error);
  CHECK(!store.has(digest, 5));
  begin("right")->commit();
  CHECK(store.has(digest, 5));
  CHECK(fs::is_empty(scratch / "uploads"));
}

Digest upload(JarStore& store, const std::string& content) {
  const Digest digest{sha256(content)};
  const auto begun = store.begin_upload(digest);
  begun->append(content);
  begun->commit();
  return digest;
}

TEST_CASE("the store drops a jar that isn't needed, but only after its grace") {
  const Scratch scratch;
  JarStore store(scratch.path());
  const auto old_jar = [&](const std::string& content) {
    const Digest digest = upload(store, content);
    fs::last_write_time(scratch / (digest.hex() + ".jar"), 1000);
    return digest;
  };
  const Digest needed = old_jar("needed");
  const Digest unused = old_jar("unused");
  const Digest asked = old_jar("asked");
  upload(store, "fresh");
  REQUIRE(store.has(asked, 5));
  CHECK(store.collect({needed}) == 1);
  CHECK(!store.has(unused, 6));
  CHECK(store.collect({needed}, wall_clock() + JarStore::grace + 1min) == 2);
  CHECK(store.has(needed, 6));
}

TEST_CASE("the store notices a damaged jar, and the next upload replaces it") {
  const Scratch scratch;
  std::optional<JarStore> store(scratch.path());
  const Digest digest = upload(*store, "right");
  const fs::path file = scratch / (digest.hex() + ".jar");
  fs::last_write_time(file, 1000);
  store->analysis_of(digest);
  fs::remove(file);
  replace_file(file, "wrong");
  fs::last_write_time(file, 1000);
  SUBCASE("by its time") { fs::last_write_time(file, 2000); }
  SUBCASE("on an agent's word") { store->doubt(digest); }
  SUBCASE("after a restart") { store.emplace(scratch.path()); }
  CHECK_THROWS_AS(store->analysis_of(digest), Error);
  CHECK(!store->has(digest, 5));
  upload(*store, "right");
  CHECK(store->analysis_of(digest)->read({0, 5}) == "right");
}

TEST_CASE("a profile merges its runs, forgets what they no longer read, and survives a restart") {
  CHECK(hash_of_name("foobar") == 0x85944171f73967e8);  // From FNV's own test vectors.
  const Scratch scratch;
  ProfileStore(scratch.path()).learn("Tool", {1, 2, 3, 2});
  ProfileStore profiles(scratch.path());
  CHECK(profiles.find("Other").empty());
  for (int run = 1; run < ProfileStore::age_limit; ++run) {
    profiles.learn("Tool", {4, 2});
  }
  CHECK(profiles.find("Tool") == Profile{4, 2, 1, 3});
  profiles.learn("Tool", {3});
  CHECK(profiles.find("Tool") == Profile{3, 4, 2});
}

TEST_CASE("a profile is dropped if any byte of it is cut or changed") {
  const Scratch scratch;
  ProfileStore profiles(scratch.path());
  profiles.learn("Tool", {1, 2});
  const fs::path file = *fs::directory_iterator(scratch.path());
  const std::string sound = read_file(file);
  for (std::size_t at = 0; at < sound.size(); ++at) {
    std::string changed = sound;
    changed[at] ^= 1;
    for (const std::string& damaged : {sound.substr(0, at), changed}) {
      replace_file(file, damaged);
      REQUIRE(profiles.find("Tool").empty());
      REQUIRE(profiles.count() == 0);
    }
  }
}

TEST_CASE("profiles are bounded in size and in number") {
  const Scratch scratch;
  ProfileStore profiles(scratch.path(), 2);
  profiles.learn("Old", {1});
  fs::last_write_time(*fs::directory_iterator(scratch.path()), 1000);
  Profile huge(ProfileStore::entry_limit + 1);
  std::iota(huge.begin(), huge.end(), 0);
  profiles.learn("Huge", huge);
  profiles.learn("New", {1});
  CHECK(profiles.count() == 2);
  CHECK(profiles.find("Old").empty());
  CHECK(profiles.find("Huge").size() == ProfileStore::entry_limit);
}

TEST_CASE("after a restart a partial jar keeps the parts that are sound") {
  const Scratch scratch;
  CachedJar jar(scratch / "jar", 100);
  jar.store({{0, 3}, {10, 13}, {50, 53}}, "onetwosix");
  File(jar.data(), O_WRONLY).write_at(11, "!");
  File(jar.folder() / layout::journal, O_WRONLY | O_APPEND).write("torn");
  CachedJar::load(jar.folder()).store({{70, 73}}, "ten");
  CHECK(CachedJar::load(jar.folder()).present().ranges() ==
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

/// A prefetcher with one jar of 6 MiB, whose cache the test plays.
struct Serving {
  Scratch scratch;
  std::string content = read_file(
      make_jar(scratch / "a.jar", {{"a", noise(3 * mebibyte)}, {"b", noise(3 * mebibyte, 2)}}));
  Digest digest{sha256(content)};
  ClassPath class_path{.files = {{"a.jar", digest, content.size()}}};
  std::shared_ptr<JarStore> store = std::make_shared<JarStore>(scratch / "store");
  std::deque<std::function<void()>> tasks;
  std::vector<JarBytes> batches;
  Prefetcher::Outlets outlets{
      [this](FromPrefetch message) {
        if (auto* batch = std::get_if<JarBytes>(&message)) {
          batches.push_back(std::move(*batch));
        }
      },
      [this](std::function<void()> task) { tasks.push_back(std::move(task)); }};
  Prefetcher prefetcher{store, PrefetchMode::full, outlets};

  Serving() { upload(*store, content); }

  void settle() {
    for (; !tasks.empty(); tasks.pop_front()) {
      tasks.front()();
    }
  }
};

TEST_CASE_FIXTURE(Serving, "prefetch serves a jar only once it is granted, and only its bytes") {
  prefetcher.receive(
      CacheHolds{{{digest, 0, {{0, 5 * mebibyte}, {5 * mebibyte + 10, content.size()}}}}});
  prefetcher.receive(WantJar{digest});
  prefetcher.receive(WantBytes{digest, {content.size(), content.size() + 10}});
  prefetcher.receive(WantBytes{digest, {9, 2}});
  settle();
  CHECK(batches.empty());
  prefetcher.grant(BuildId{1}, {class_path}, {});
  settle();
  REQUIRE(batches.size() == 1);
  CHECK(batches[0].bytes == content.substr(5 * mebibyte, 10));
}

TEST_CASE_FIXTURE(Serving, "a request overtakes background bytes, and no byte travels twice") {
  prefetcher.receive(CacheHolds{});
  prefetcher.grant(BuildId{1}, {class_path}, {});
  settle();
  const std::size_t before = batches.size();
  CHECK(prefetcher.summary().counts.bytes_sent < 2 * mebibyte);
  prefetcher.receive(WantBytes{digest, {5 * mebibyte, 5 * mebibyte + 30}});
  CHECK(batches.at(before).requested);
  CHECK(batches.at(before).pieces.at(0).ranges.at(0).begin == 5 * mebibyte);

  std::string copy(content.size(), '\0');
  std::size_t received = 0;
  for (std::size_t index = 0; index < batches.size(); ++index) {
    const JarBytes batch = batches[index];
    std::string bytes =
        batch.compressed ? decompress(batch.bytes, JarBytes::size_limit) : batch.bytes;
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
    const auto analysis = store->analysis_of(jar);
    std::size_t index = 0;
    while (analysis->entry(index).name != hash_of_name(name)) {
      REQUIRE(++index < analysis->entry_count());
    }
    return analysis->entry(index).extent.begin;
  };
  const JvmReads reads{"Tool", {digest}, {{0, offset_of(digest, "b")}, {7, 0}, {0, gibibyte}}};
  prefetcher.receive(reads);
  prefetcher.grant(BuildId{1}, {class_path}, {"Tool"});
  prefetcher.receive(JvmReads{"Other", reads.jars, reads.entries});
  CHECK(store->profiles().count() == 0);
  prefetcher.receive(reads);
  CHECK(store->profiles().find("Tool") == Profile{hash_of_name("b")});

  const std::string changed = read_file(
      make_jar(scratch / "b.jar", {{"a", noise(mebibyte)}, {"b", noise(2 * mebibyte, 3)}}));
  const Digest next = upload(*store, changed);
  const std::uint64_t begin = offset_of(next, "b");
  Prefetcher other(store, PrefetchMode::full, outlets);
  other.receive(CacheHolds{});
  other.grant(BuildId{2}, {{.files = {{"a.jar", next, changed.size()}}}}, {"Tool"});
  settle();
  CHECK(batches.at(1).pieces.at(0).ranges.at(0).begin == begin);
  CHECK(other.summary().counts.bytes_sent < 2 * mebibyte + 64 * kibibyte);
  other.receive(WantBytes{next, {begin, begin + 2 * mebibyte}});
  other.receive(JvmReads{"Tool", {next}, {{0, begin}, {0, offset_of(next, "a")}}});
  CHECK(other.summary().counts.round_trips == 0);
  CHECK(other.summary().counts.hints_sent == 1);
  CHECK(other.summary().counts.hints_used == 1);
}

TEST_CASE_FIXTURE(Serving, "warming sends whole jars, and goes on after a reconnection") {
  prefetcher.warm({class_path});
  prefetcher.receive(CacheHolds{{{digest, 0, {{0, mebibyte}}}}});
  for (settle(); prefetcher.summary().bytes_in_flight > 0; settle()) {
    prefetcher.receive(BytesStored{batches.back().sequence});
  }
  CHECK(prefetcher.summary().counts.bytes_sent == content.size() - mebibyte);
  CHECK(prefetcher.summary().warming_jars == 0);
}

TEST_CASE_FIXTURE(Serving, "fifty silent agents share one analysis and one budget") {
  std::deque<Prefetcher> agents;
  for (int count = 0; count < 50; ++count) {
    agents.emplace_back(store, PrefetchMode::full, outlets).receive(CacheHolds{});
    agents.back().grant(BuildId{1}, {class_path}, {});
    settle();
    CHECK(agents.back().summary().counts.bytes_sent >= SendWindow::smallest / 2);
  }
  CHECK(store->analyses_made() == 1);
  CHECK(store->bytes_in_flight() < SendWindow::shared_limit);
}

TEST_CASE("the guard makes a reader wait, asks for the jar, and advises to hold when it is late") {
  std::signal(SIGIO, SIG_IGN);
  const Scratch scratch;
  const fs::path placeholder = scratch.write("a.jar", "?????");
  JavaGuard guard(0s);
  guard.add({.folder = scratch.path().string(),
             .placeholders = {{placeholder.string(), (scratch / "jar").string()}}});
  const File output(scratch / "output", O_WRONLY | O_CREAT);
  std::optional<Process> reader;
  const auto start_reader = [&] {
    reader.emplace(Command{.arguments = {"/bin/cat", placeholder.string()}, .output = output.fd()});
  };
  // Where there are no leases, the advice is to hold from the start.
  if (!guard.attend().hold) {
    start_reader();
  }
  REQUIRE(eventually([&] { return guard.attend().hold; }));
  CHECK(fs::exists(scratch / layout::requests));

  CachedJar jar(scratch / "jar", 5);
  jar.store({{0, 5}}, "whole");
  CHECK(guard.attend().waiting);
  jar.mark_verified();
  CHECK(!guard.attend().waiting);
  if (!reader) {
    start_reader();
  }
  CHECK(reader->wait() == 0);
  CHECK(read_file(output.path()) == "whole");
}

TEST_CASE("a JVM's request is cut to its jar, and ignored if it lies outside") {
  using layout::Record;
  const Digest digest{sha256("a")};
  const std::string records = Record{90, 30, 0}.encode() + Record{100, 1, 0}.encode() +
                              Record{0, 1, 1}.encode() + Record{}.encode() + "torn";
  const std::vector<JarRequest> requests = parse_requests(records, {{"a.jar", digest, 100}});
  REQUIRE(requests.size() == 2);
  CHECK(requests[0].digest == digest);
  CHECK(requests[0].range == ByteRange{90, 100});
  CHECK(!requests[1].range);
}

TEST_CASE("a launch survives its file, and any part of one is refused") {
  const JavaLaunch launch{{"java", "", "1:2\n"}, "folder", {{"a", "b", 7}}};
  const std::string text = write_java_launch(launch);
  CHECK(parse_java_launch(text) == launch);
  for (std::size_t size = 0; size < text.size(); ++size) {
    REQUIRE_THROWS_AS(parse_java_launch(text.substr(0, size)), Error);
  }
  CHECK_THROWS_AS(parse_java_launch(write_java_launch({.folder = "no command"})), Error);
}

}  // namespace
}  // namespace drover::test
