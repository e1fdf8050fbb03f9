// What runs teach the master.
#include <doctest/doctest.h>

#include <numeric>

#include "actors/prefetch/jvm/profile_store.hpp"
#include "actors/prefetch/maven/recorded_sets.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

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

TEST_CASE("a recorded set outlasts a short build, and belongs to a job with its mirrors") {
  const Scratch scratch;
  const std::vector<std::string> mirrors{"own", "central"};
  const RecordedFile old{"a b/1/a-1.jar", 1};
  const RecordedFile fresh{"a/2/a-2.jar", 0};
  RecordedSets(scratch.path()).learn("job", mirrors, {old});
  RecordedSets sets(scratch.path());
  CHECK(sets.find("other", mirrors).empty());
  CHECK(sets.find("job", {"central", "own"}).empty());
  for (unsigned build = 1; build < RecordedSets::age_limit; ++build) {
    sets.learn("job", mirrors, {fresh});
  }
  CHECK(sets.find("job", mirrors) == RecordedSet{fresh, old});
  sets.learn("job", mirrors, {fresh});
  CHECK(sets.find("job", mirrors) == RecordedSet{fresh});
}

}  // namespace
}  // namespace drover::test
