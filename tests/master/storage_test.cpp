#include <doctest/doctest.h>

#include "actors/master/standby/farm_keys.hpp"
#include "actors/master/storage/stream_objects.hpp"
#include "messages/result.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

TEST_CASE("a bucket's URL has one spelling, and no way out of its prefix") {
  CHECK(BucketUrl::parse("s3://builds/").text() == "s3://builds");
  CHECK(BucketUrl::parse("s3://my.builds/team=a/ci/").prefix == "team=a/ci/");
  for (const std::string wrong :
       {"builds/ci", "s3://", "s3://b/../c", "s3://b//c", "s3://b/c d", "s3://b/c?x"}) {
    CHECK_THROWS_WITH(BucketUrl::parse(wrong), doctest::Contains("write s3://BUCKET/PREFIX"));
  }
  CHECK_THROWS(BucketUrl::parse("s3://b/" + std::string(1'000'000, 'a')));
}

TEST_CASE("a key names its attempt and its epoch, and a stranger's names neither") {
  const AttemptName attempt{.job = "a.b-1", .number = 12, .position = 3};
  const std::string key = with_epoch(start_of_keys(attempt) + "log/0-5", Epoch{7});
  CHECK(key == "builds/a.b-1/12-3.log/0-5.7");
  CHECK((attempt_in(key) == attempt));
  CHECK(attempt_in("builds/j/12.report/summary.7").value().stem() == "12");
  CHECK((epoch_in(key) == Epoch{7}));
  for (const char* other :
       {"builds/j/notes.txt", "builds/j/12x.log/0-5.x", "builds/a/b/1.log/0-5"}) {
    CHECK_FALSE(attempt_in(other));
    CHECK_FALSE(epoch_in(other));
  }
}

TEST_CASE("a key file opens the farm's keys however it was saved, and no other does") {
  const test::Scratch scratch;
  scratch.write("first/authority.pem", "the authority");
  const std::string sealed = FarmKeys(scratch / "new/key", true).seal_from(scratch / "first");
  const std::string key = read_file(scratch / "new/key");
  scratch.write("copy", "\xef\xbb\xbf" + key.substr(0, key.size() - 1) + " \r\n");
  FarmKeys(scratch / "copy", false).open_into(scratch / "second", sealed);
  CHECK(read_file(scratch / "second/secrets.key") == read_file(scratch / "first/secrets.key"));

  CHECK_THROWS_WITH(FarmKeys(scratch / "other", true).open_into(scratch / "third", sealed),
                    doctest::Contains("is not the key file"));
  scratch.write("short", "secret\n");
  CHECK_THROWS_WITH(FarmKeys(scratch / "short", true), doctest::Contains("at least 16"));
}

}  // namespace
}  // namespace drover
