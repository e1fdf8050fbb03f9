// Bodies of any length: uploads and streams.
#include <future>
#include <list>
#include <mutex>

#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"
#include "tests/tools/site.hpp"

using namespace drover;
using namespace drover::test;

namespace {

class ScriptedStream final : public Stream {
 public:
  explicit ScriptedStream(std::function<void(Deliver)> script) : script_(std::move(script)) {}
  void next(Deliver deliver) override { script_(deliver); }

 private:
  std::function<void(Deliver)> script_;
};

Route stream_route(const std::function<void(Stream::Deliver)>& script) {
  return {"GET", "/stream", anyone, Threads::read, [script](const Request&) {
            return Response{.stream = std::make_shared<ScriptedStream>(script)};
          }};
}

struct Received {
  std::atomic<int> begun = 0;
  std::atomic<int> dropped = 0;
  std::string bytes;
};

class RecordingUpload final : public Upload {
 public:
  explicit RecordingUpload(Received& received) : received_(received) { ++received_.begun; }
  ~RecordingUpload() override { ++received_.dropped; }
  void append(std::string_view bytes) override { bytes_ += bytes; }
  Response finish() override {
    received_.bytes = bytes_;
    return {204};
  }

 private:
  Received& received_;
  std::string bytes_;
};

Route upload_route(Received& received) {
  return {"PUT",
          "/upload",
          Role::admin,
          Threads::change,
          nullptr,
          64 * mebibyte,
          [&received](const Request&) { return std::make_unique<RecordingUpload>(received); }};
}

}  // namespace

TEST_CASE("an upload arrives whole, and begins only once it is authorised") {
  const Scratch scratch;
  std::string content;
  for (int number = 0; content.size() < 8 * mebibyte; ++number) {
    content += std::to_string(number);
  }
  const File file(scratch.write("jar", content), O_RDONLY);
  Received received;
  const Site site({upload_route(received)});
  CHECK(refusal_of([&] { site.client("user").upload("/upload", file, [](auto) {}); }) ==
        Error::Kind::forbidden);
  CHECK(received.begun == 0);
  site.client().upload("/upload", file, [](auto) {});
  CHECK((received.bytes == content));
}

TEST_CASE("an upload that breaks off is dropped unfinished") {
  Received received;
  const Site site({upload_route(received)});
  RawClient client(site,
                   "PUT /upload HTTP/1.1\r\nAuthorization: Bearer admin\r\n"
                   "Expect: 100-continue\r\nContent-Length: 9999999\r\n\r\n");
  CHECK(client.read("\r\n\r\n") == "HTTP/1.1 100 Continue\r\n\r\n");
  client.write(std::string(mebibyte, 'a'));
  client.socket.reset();
  REQUIRE(eventually([&] { return received.dropped == 1; }));
  CHECK(received.bytes.empty());
}

TEST_CASE("a stream that fails doesn't look complete") {
  const Site site({stream_route([calls = 0](const Stream::Deliver& deliver) mutable {
    if (++calls > 1) {
      throw std::runtime_error("the disk has gone");
    }
    deliver(Piece{"start"});
  })});
  std::string text;
  CHECK_THROWS_AS(site.client().download("/stream", [&](auto bytes) { text += bytes; }), NoAnswer);
  CHECK(text == "start");
  RawClient old(site, "GET /stream HTTP/1.0\r\n\r\n");
  old.read();
  CHECK(old.was_reset);
}

TEST_CASE("a client hands over each piece of a stream before it waits for the next") {
  std::promise<Stream::Deliver> second;
  const Site site({stream_route([&, calls = 0](const Stream::Deliver& deliver) mutable {
    ++calls == 1 ? deliver(Piece{"first"}) : second.set_value(deliver);
  })});
  std::string text;
  site.client().download("/stream", [&](std::string_view bytes) {
    text += bytes;
    if (bytes == "first") {
      second.get_future().get()(Piece{", last", true});
    }
    text += bytes.empty() ? "(silence)" : "";
  });
  CHECK(text == "(silence)first, last");
}

TEST_CASE("waiting streams hold no thread, and may answer after the server has gone") {
  std::mutex mutex;
  std::vector<Stream::Deliver> waiting;
  Site site({stream_route([&](const Stream::Deliver& deliver) {
    const std::lock_guard lock(mutex);
    waiting.push_back(deliver);
  })});
  std::list<RawClient> followers;
  for (int count = 0; count < 200; ++count) {
    followers.emplace_back(site, "GET /stream HTTP/1.1\r\n\r\n");
  }
  REQUIRE(eventually([&] {
    const std::lock_guard lock(mutex);
    return waiting.size() == 200;
  }));
  for (const auto& deliver : waiting) {
    deliver(Piece{"end", true});
  }
  for (RawClient& follower : followers) {
    CHECK(follower.read("0\r\n\r\n").ends_with("3\r\nend\r\n0\r\n\r\n"));
  }
  site.server.reset();
  waiting.front()(Piece{"late"});
}

TEST_CASE("a stream is let go when its client never reads, or has left") {
  const auto held = std::make_shared<int>();
  std::atomic<std::size_t> asked = 0;
  std::size_t piece_size = 0;
  SUBCASE("never reads") { piece_size = 64 * kibibyte; }
  SUBCASE("has left") {}
  const Site site({stream_route([&, held](const Stream::Deliver& deliver) {
                    deliver(Piece{std::string(piece_size, 'a')});
                    ++asked;
                  })},
                  {.write_time = 500ms});
  const long owners = held.use_count();
  RawClient client(site, "GET /stream HTTP/1.1\r\n\r\n");
  REQUIRE(eventually([&] { return asked > 0; }));
  if (piece_size == 0) {
    client.socket.reset();
  }
  CHECK(eventually([&] { return held.use_count() == owners; }));
  CHECK(asked * piece_size < 64 * mebibyte);  // No more than the kernel's buffers take.
}
