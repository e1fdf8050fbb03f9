// How much is pushed to a build, how much it may ask for, and how much is remembered of it.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "actors/prefetch/jvm/hints.hpp"
#include "actors/prefetch/maven/pom.hpp"
#include "actors/prefetch/maven/recorded_sets.hpp"
#include "tests/prefetch/prefetching.hpp"
#include "tests/support/jars.hpp"

namespace drover::prefetch_limits {
namespace {

using namespace std::string_literals;

/// A build whose mirror has every file. Only `root` has content, and the others only claim a size.
struct Asking : test::Prefetching {
  static constexpr auto root = "g/root/1/root-1.pom";

  Asking() {
    feeder.grant({.attempt = build, .mirrors = {"central"}, .job = "job"});
    settle();
  }

  PrefetchOutlets endless_mirror() {
    PrefetchOutlets changed = outlets;
    changed.find = [this](const std::string&, const FindFile& request, const auto& then) {
      asked.push_back(request.path);
      post([this, path = request.path, then] {
        then(FoundFile{path == root ? library->blobs.open(upload(root_text))
                                    : std::make_shared<Blob>(
                                          Blob{.digest = Digest{sha256(path)},
                                               .size = path.ends_with(".jar") ? jar_size : 0})});
      });
    };
    return changed;
  }

  void ask(std::size_t count) {
    for (; count > 0; --count) {
      feeder.receive(WantFile{build, fmt::format("g/{}", ++last_number)});
    }
    settle();
  }

  /// What is announced unasked once the build reads a POM with so many dependencies.
  std::ptrdiff_t pushed(int dependencies, const std::string& ending) {
    root_text = "<project><dependencies>";
    for (int number = 0; number < dependencies; ++number) {
      root_text += fmt::format(
          "<dependency><groupId>g</groupId><artifactId>d{}</artifactId>"
          "<version>1</version></dependency>",
          number);
    }
    root_text += "</dependencies></project>";
    feeder.receive(WantFile{build, root});
    settle();
    return std::ranges::count_if(announced, [&](const MirrorFile& file) {
      return file.path != root && file.path.ends_with(ending);
    });
  }

  std::ptrdiff_t refusals() const {
    return std::ranges::count(announced, "the build asks its mirrors for too many files",
                              &MirrorFile::failure);
  }

  const AttemptId build{1};
  std::string root_text;
  std::uint64_t jar_size = 0;
  int last_number = 0;
  Prefetcher feeder{library, PrefetchMode::full, endless_mirror()};
};

TEST_CASE_FIXTURE(Asking, "a build's 1,001st open request fails") {
  ask(1001);
  CHECK(refusals() == 1);
}

TEST_CASE_FIXTURE(Asking, "a build's 100,001st file fails") {
  for (int round = 0; round < 100; ++round) {
    ask(1000);
  }
  CHECK(refusals() == 0);
  ask(1);
  CHECK(refusals() == 1);
}

TEST_CASE_FIXTURE(Asking, "hints push at most 10,000 files") {
  const auto count = pushed(6000, "");
  CHECK(count > 9000);
  CHECK(count <= 10'000);
}

TEST_CASE_FIXTURE(Asking, "hints push no file of more than 64 MiB") {
  jar_size = 64 * mebibyte + 1;
  CHECK(pushed(3, ".jar") == 0);
  CHECK(announced.size() == 4);
}

TEST_CASE_FIXTURE(Asking, "hints stop with the file that completes 1 GiB") {
  jar_size = 64 * mebibyte;
  CHECK(pushed(100, ".jar") == 16);
  CHECK(std::ranges::count_if(asked, [](const auto& path) { return path.ends_with(".jar"); }) < 50);
}

TEST_CASE("a recorded set has a build's first 15,000 files") {
  const test::Scratch scratch;
  RecordedSet used;
  for (int number = 1; number <= 15'001; ++number) {
    used.push_back({std::to_string(number)});
  }
  RecordedSets sets(scratch.path());
  sets.learn("job", {"central"}, used);
  const RecordedSet kept = sets.find("job", {"central"});
  REQUIRE(kept.size() == 15'000);
  CHECK(kept.back().path == "15000");
}

TEST_CASE("the 10,001st recorded set replaces the oldest") {
  const test::Scratch scratch;
  RecordedSets sets(scratch.path());
  sets.learn("old", {"central"}, {{"a"}});
  fs::last_write_time(*fs::directory_iterator(scratch.path()), 1000);
  for (int number = 2; number < 10'000; ++number) {
    File(scratch / std::to_string(number), O_WRONLY | O_CREAT).write("");
  }
  const auto count_after = [&](const char* job) {
    sets.learn(job, {"central"}, {{"a"}});
    return std::distance(fs::directory_iterator(scratch.path()), {});
  };
  CHECK(count_after("last") == 10'000);
  CHECK(count_after("extra") == 10'000);
  CHECK(sets.find("old", {"central"}).empty());
}

TEST_CASE("a POM of more than 2 MiB gives no hints") {
  std::string text = "<project><artifactId>a</artifactId></project>";
  text.resize(2 * mebibyte, ' ');
  CHECK(parse_pom(text).has_value());
  CHECK_FALSE(parse_pom(text + ' ').has_value());
}

TEST_CASE_FIXTURE(test::Prefetching, "a class of more than 4 MiB gives no hints") {
  // Its constants are the name B and that class, which is its superclass too.
  std::string text = "\xca\xfe\xba\xbe\0\0\0\x34\0\3\1\0\1B\7\0\1\0\0\0\2\0\2"s;
  text.resize(4 * mebibyte);
  const auto jar = library->analyses.of(upload(
      read_file(test::make_jar(scratch / "a.jar", {{"A.class", text}, {"C.class", text + '\0'}}))));
  CHECK_FALSE(jar->links_of(0).supertypes.empty());
  CHECK(jar->links_of(1).supertypes.empty());
}

TEST_CASE_FIXTURE(test::Prefetching, "a profile pushes 64 MiB, and no entry of more than 8") {
  const std::string large = test::noise(8 * mebibyte + 1);
  Profile profile;
  std::vector<std::shared_ptr<const JarAnalysis>> jars;
  const auto add = [&](const std::string& name, const std::string& content) {
    profile.push_back(hash_of_name(name));
    jars.push_back(
        library->analyses.of(upload(read_file(test::make_jar(scratch / name, {{name, content}})))));
  };
  add("large", large);
  CHECK(Hints(jars).at_start("Main", profile).empty());
  for (int number = 0; number < 10; ++number) {
    add(std::to_string(number), large.substr(0, 15 * mebibyte / 2));
  }
  CHECK(Hints(jars).at_start("Main", profile).size() == 9);  // The last overruns the budget.
}

}  // namespace
}  // namespace drover::prefetch_limits
