// The master's limits that the real program would take too long to reach.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include <cstdlib>

#include "actors/master/outbox/message.hpp"
#include "actors/master/standby/farm_keys.hpp"
#include "actors/master/storage/storage.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"

namespace drover::master_limits {
namespace {

TEST_CASE("past 20,000 cached streams the one unused for longest goes, once it has had its 10 s") {
  // Nothing here calls the bucket.
  ::setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:0", 1);
  ::setenv("AWS_ACCESS_KEY_ID", "unused", 1);
  ::setenv("AWS_SECRET_ACCESS_KEY", "unused", 1);
  const test::Scratch scratch;
  // On the stack, TSan would take its mutexes for those of an earlier test.
  const auto owned = std::make_unique<Storage>("s3://farm/ci", Epoch{1}, scratch.path());
  Storage& storage = *owned;
  const fs::path first = scratch.write("job/1.log", "used again");
  const fs::path second = scratch.write("job/2.log", "idle");
  const fs::path third = scratch.write("job/3.log", "idle");
  const auto began = std::chrono::steady_clock::now();
  for (int number = 1; number <= 20'001; ++number) {
    storage.hold(scratch / fmt::format("job/{}.log", number));
  }
  storage.hold(first);
  REQUIRE(test::eventually([&] {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));  // Each trim sorts them all.
    storage.trim_cache(gibibyte);
    return !fs::exists(second);
  }));
  const bool has_had_its_time = std::chrono::steady_clock::now() > began + std::chrono::seconds(10);
  CHECK(has_had_its_time);
  storage.trim_cache(gibibyte);
  CHECK(fs::exists(first));
  CHECK(fs::exists(third));
}

TEST_CASE("a bucket's URL may have 512 bytes, and a key file 4 KiB") {
  std::string url = "s3://farm/";
  url.resize(512, 'a');
  CHECK(BucketUrl::parse(url).text() == url);
  CHECK(test::refusal([&] { BucketUrl::parse(url + "a"); }) == test::Mentions{"at most 512"});

  const test::Scratch scratch;
  const auto refusal_of_key = [&](std::size_t size) {
    return test::refusal(
        [&] { const FarmKeys keys(scratch.write("key", std::string(size, 'a')), false); });
  };
  CHECK(refusal_of_key(4 * kibibyte) == "accepted");
  CHECK(refusal_of_key(4 * kibibyte + 1) == test::Mentions{"4 KiB"});
}

TEST_CASE("a mail goes to fifty authors besides its own addresses") {
  Story story;
  for (int number = 1; number <= 51; ++number) {
    story.changes.push_back({.email = fmt::format("author{}@example.org", number)});
  }
  const auto recipients = recipients_of({.email = {"team@example.org"}, .authors = true}, story);
  REQUIRE(recipients.size() == 51);
  CHECK(recipients.front() == "team@example.org");
  CHECK(recipients.back() == "author50@example.org");
}

}  // namespace
}  // namespace drover::master_limits
