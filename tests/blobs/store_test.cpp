// The master's blobs.
#include <doctest/doctest.h>
#include <sys/stat.h>

#include <future>

#include "actors/blobs/blob_pack.hpp"
#include "messages/result.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;

TEST_CASE("the store keeps an upload only if it is kept with the right digest") {
  const Scratch scratch;
  BlobStore store(scratch.path());
  const Digest digest{sha256("right")};
  const auto begin = [&](const char* bytes) {
    auto begun = std::make_unique<BlobDraft>(store);
    begun->append(bytes);
    return begun;
  };
  begin("right");
  CHECK_THROWS_AS(begin("wrong")->keep_durably(digest), Error);
  CHECK(!store.has(digest, 5));
  begin("right")->keep_durably(digest);
  CHECK(store.has(digest, 5));
  CHECK(fs::is_empty(scratch / "uploads"));
}

Digest upload(BlobStore& store, const std::string& content) {
  BlobDraft draft(store);
  draft.append(content);
  return draft.keep()->digest;
}

TEST_CASE("the store drops a jar that isn't needed, but only after its grace") {
  const Scratch scratch;
  BlobStore store(scratch.path());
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
  CHECK(store.collect({needed}, wall_clock() + BlobStore::grace + 1min) == 2);
  CHECK(store.has(needed, 6));
}

TEST_CASE("the store notices a damaged jar, and the next upload replaces it") {
  const Scratch scratch;
  std::optional<BlobStore> store(scratch.path());
  const Digest digest = upload(*store, "right");
  const fs::path file = scratch / (digest.hex() + ".jar");
  fs::last_write_time(file, 1000);
  store->open(digest);
  fs::remove(file);
  replace_file(file, "wrong");
  fs::last_write_time(file, 1000);
  SUBCASE("by its time") { fs::last_write_time(file, 2000); }
  SUBCASE("on an agent's word") { store->doubt(digest); }
  SUBCASE("after a restart") { store.emplace(scratch.path()); }
  CHECK_THROWS_AS(store->open(digest), Error);
  CHECK(!store->has(digest, 5));
  upload(*store, "right");
  CHECK(read_file(store->open(digest)->file) == "right");
}

TEST_CASE("a blob that is slow to hash holds up no other") {
  const Scratch scratch;
  BlobStore store(scratch.path());
  const Digest quick = upload(store, "quick");
  store.doubt(quick);
  // To open a named pipe blocks until it has a writer.
  const fs::path pipe = scratch / blob_file_name(Digest{});
  REQUIRE(::mkfifo(pipe.c_str(), 0600) == 0);
  auto slow =
      std::async(std::launch::async, [&] { return result_of([&] { store.open(Digest{}); }); });
  for (int count = 0; count < 100; ++count) {
    store.doubt(quick);
    CHECK(store.has(quick, 5));
  }
  CHECK(slow.wait_for(0s) == std::future_status::timeout);
  const File writer(pipe, O_WRONLY);
  CHECK(!slow.get());
}

TEST_CASE("a pack is kept however it is cut into pieces, and not at all if it ends early") {
  const Scratch scratch;
  BlobStore store(scratch.path());
  const Digest one{sha256("one\n")};
  const Digest two{sha256("2")};
  const std::string pack = pack_heading(one, 4) + "one\n" + pack_heading(two, 1) + "2";
  const auto keep = [&](const std::vector<std::string>& pieces) {
    PackDraft draft(store);
    for (const std::string& piece : pieces) {
      draft.append(piece);
    }
    draft.keep_durably();
  };
  CHECK_THROWS_AS(keep({pack.substr(0, pack.size() - 1)}), Error);
  CHECK_THROWS_AS(keep({std::string(200, 'x')}), Error);
  CHECK_THROWS_AS(keep({one.hex() + " -4\n"}), Error);
  CHECK(!store.has(one, 4));
  for (const std::size_t cut : {0UL, 64UL, 67UL, 69UL, pack.size() - 1}) {
    keep({pack.substr(0, cut), pack.substr(cut)});
    CHECK((store.has(one, 4) && store.has(two, 1)));
    store.remove(one);
  }
  CHECK(fs::is_empty(scratch / "uploads"));
}

}  // namespace
}  // namespace drover::test
