// What the cache and a keeper share for a java step.
#include <doctest/doctest.h>

#include <csignal>

#include "actors/blobs/cached_blob.hpp"
#include "actors/jvm/java_guard.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/process.hpp"
#include "messages/result.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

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

  const CachedBlob jar(scratch / "jar", 5);
  jar.create();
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
