// The server and the client against each other and against raw bytes.
#include <fnmatch.h>
#include <sys/resource.h>

#include <future>
#include <list>

#include "tests/support/eventually.hpp"
#include "tests/tools/site.hpp"

using namespace drover;
using namespace drover::test;
using doctest::Contains;

namespace {

const std::string ping = "GET /ping HTTP/1.1\r\n\r\n";

}  // namespace

TEST_CASE("a route gets its captures, query and body, decoded") {
  const Site site;
  const std::string odd("a/b %+?\0\xff", 9);
  const std::string target = "/echo/" + percent_encode(odd) + "?x&q=1+" + percent_encode(odd);
  CHECK(site.client().send("POST", target, "body").body == odd + "|1 " + odd + "|body");
  CHECK(refusal_of([&] { site.client().send("POST", "/echo/%4"); }) == Error::Kind::invalid);
  CHECK_THROWS_WITH(site.client().send("GET", "/echo/a"), Contains("it takes POST"));
  CHECK(refusal_of([&] { site.client().send("POST", "/echo/a/b"); }) == Error::Kind::not_found);
}

TEST_CASE("a whole URL finds its route, a wrong method gets 405, and an answer has a date") {
  const Site site;
  const std::string pong = RawClient(site, "GET http://host:1/ping?x HTTP/1.0\r\n\r\n").read();
  CHECK(pong.ends_with("pong"));
  CHECK(::fnmatch("*Date: ???, ?? ??? 2??? ??:??:?? GMT*", pong.c_str(), 0) == 0);
  const std::string refusal = RawClient(site, "PUT /ping HTTP/1.0\r\n\r\n").read();
  CHECK(refusal.starts_with("HTTP/1.1 405 "));
  CHECK(refusal.find("\r\nAllow: GET\r\n") != std::string::npos);
}

TEST_CASE("large bodies share one bound, and small ones pass when it is reached") {
  const std::string large(20 * mebibyte, 'x');
  const auto answer = [&](const Request&) { return Response{.body = large}; };
  const Site site({{"GET", "/large", anyone, Threads::read, answer},
                   {"POST", "/large", anyone, Threads::read, answer, 2 * large.size()}},
                  {.held_bytes = 30 * mebibyte});
  const auto passes = [&] {
    return static_cast<bool>(result_of([&] { site.client().send("GET", "/large"); }));
  };
  std::optional<RawClient> hoarder;
  SUBCASE("an answer that isn't read") {
    hoarder.emplace(site, "GET /large HTTP/1.1\r\n\r\n");
    REQUIRE(wait_until_ready(hoarder->socket.get(), POLLIN, 60s));
  }
  SUBCASE("a request that isn't finished") {
    hoarder.emplace(site, "POST /large HTTP/1.1\r\nContent-Length: 30000000\r\n\r\n" + large);
  }
  CHECK(eventually([&] { return !passes(); }));
  CHECK(site.client().send("GET", "/ping").body == "pong");
  hoarder.reset();
  CHECK(eventually(passes));
}

TEST_CASE("a route admits its own role and those above it") {
  const Site site;
  const auto post_as = [&](const char* token) {
    return [&site, token] { site.client(token).send("POST", "/echo/a"); };
  };
  CHECK_NOTHROW(post_as("admin")());
  CHECK_NOTHROW(post_as("user")());
  CHECK(refusal_of(post_as("viewer")) == Error::Kind::forbidden);
  CHECK(refusal_of(post_as("agent")) == Error::Kind::forbidden);
  CHECK(refusal_of(post_as("wrong")) == Error::Kind::unauthorised);
  CHECK(refusal_of(post_as("")) == Error::Kind::unauthorised);
}

TEST_CASE("an error keeps its kind and its words on the way, whatever bytes they hold") {
  const Site site(
      {{"GET", "/fail/{kind}", anyone, Threads::read, [](const Request& request) -> Response {
          throw Error(static_cast<Error::Kind>(std::stoi(request.captures.at("kind"))),
                      "a \"b\"\n\xff");
        }}});
  Client client = site.client();
  for (int kind = 0; kind <= static_cast<int>(Error::Kind::unavailable); ++kind) {
    const auto outcome = result_of([&] { client.send("GET", "/fail/" + std::to_string(kind)); });
    CHECK(static_cast<int>(outcome.error().kind()) == kind);
    CHECK(std::string(outcome.error().what()) == "a \"b\"\n\xef\xbf\xbd");
  }
}

TEST_CASE("a change is recorded unless it surely had no effect") {
  std::vector<std::string> details;
  const Router router(nullptr, [&](const AuditEntry& entry) { details.push_back(entry.detail); });
  const Route route{"POST", "/change", anyone};
  router.serve(route, {}, [] { return Response{.audit_detail = "done"}; });
  for (const Error::Kind kind : {Error::Kind::conflict, Error::Kind::unavailable}) {
    const auto fail = [kind]() -> Response { throw Error(kind, "no"); };
    CHECK(refusal_of([&] { router.serve(route, {}, fail); }) == kind);
  }
  CHECK(details == std::vector<std::string>{"done", "answered 503, but may have taken effect"});
}

TEST_CASE("one connection serves requests that are pipelined, chunked or split at every byte") {
  const Site site;
  const std::string requests =
      "HEAD /ping HTTP/1.1\r\n\r\n"
      "POST /echo/a HTTP/1.1\r\nauthorization: bearer user\r\nTransfer-Encoding: chunked\r\n\r\n"
      "2\r\nhe\r\n3\r\nllo\r\n0\r\n\r\n"
      "GET /ping HTTP/1.1\r\nConnection: close\r\n\r\n";
  for (const std::size_t step : {requests.size(), std::size_t{1}}) {
    RawClient client(site);
    for (std::size_t offset = 0; offset < requests.size(); offset += step) {
      client.write(requests.substr(offset, step));
    }
    const std::string answers = client.read();
    CHECK(answers.find("\r\n\r\na||helloHTTP/1.1 200 OK") != std::string::npos);
    CHECK(answers.find("pong") == answers.size() - 4);
  }
}

TEST_CASE("what is malformed or too large is refused in words") {
  const Site site;
  const auto answer_to = [&](const std::string& bytes) { return RawClient(site, bytes).read(); };
  const std::string post = "POST /echo/a HTTP/1.1\r\nAuthorization: Bearer user\r\n";
  std::string many_headers = "GET /ping HTTP/1.1\r\n";
  for (int count = 0; count < 10'000; ++count) {
    many_headers += "A: b\r\n";
  }
  CHECK(answer_to("GET /ping HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n0\r\nX: " +
                  std::string(70'000, 'x') + "\r\n\r\n")
            .starts_with("HTTP/1.1 413"));
  CHECK(answer_to("nonsense\r\n\r\n").starts_with("HTTP/1.1 400"));
  CHECK(answer_to("GET /" + std::string(100'000, 'a')).starts_with("HTTP/1.1 413"));
  CHECK(answer_to(many_headers).starts_with("HTTP/1.1 413"));
  CHECK(answer_to(post + "Content-Length: 101\r\n\r\n").find("100 B") != std::string::npos);
  CHECK(answer_to(post + "Transfer-Encoding: chunked\r\n\r\nfff\r\n" + std::string(101, 'a'))
            .starts_with("HTTP/1.1 413"));
  CHECK(site.client().send("POST", "/echo/a", std::string(100, 'a')).status == 200);
}

TEST_CASE("a client that is too slow is dropped, and one that was idle reconnects") {
  const Site site({}, {.read_time = 1s});
  Client client = site.client();
  client.send("GET", "/ping");
  CHECK(RawClient(site, "GET /ping HTT").read().empty());
  CHECK(client.send("GET", "/ping").body == "pong");
}

TEST_CASE("at the cap, the connection that has been idle longest makes room") {
  const Site site({}, {.connections = 2});
  RawClient oldest(site, ping);
  oldest.read("pong");
  RawClient newer(site, ping);
  newer.read("pong");
  CHECK(site.client().send("GET", "/ping").body == "pong");
  CHECK(oldest.read().empty());
  newer.write(ping);
  CHECK(newer.read("pong").ends_with("pong"));
}

TEST_CASE("the server outlasts a shortage of descriptors") {
  const Site site;
  RawClient idle(site, ping);
  idle.read("pong");
  const Fd socket(::socket(AF_INET, SOCK_STREAM, 0));
  sockaddr_storage server{};
  socklen_t size = sizeof server;
  REQUIRE(::getpeername(idle.socket.get(), reinterpret_cast<sockaddr*>(&server), &size) == 0);

  rlimit usual{};
  ::getrlimit(RLIMIT_NOFILE, &usual);
  const rlimit scarce{3, usual.rlim_max};
  ::setrlimit(RLIMIT_NOFILE, &scarce);
  const int connected = ::connect(socket.get(), reinterpret_cast<sockaddr*>(&server), size);
  const bool made_room = wait_until_ready(idle.socket.get(), POLLIN, 30s);
  ::setrlimit(RLIMIT_NOFILE, &usual);
  CHECK(connected == 0);
  CHECK(made_room);
  CHECK(site.client().send("GET", "/ping").body == "pong");
}

TEST_CASE("changes and slow reads that are stuck don't hold up a read") {
  std::promise<void> release;
  std::atomic<int> stuck = 0;
  const auto stick = [&stuck, released = release.get_future().share()](const Request&) {
    ++stuck;
    released.wait_for(120s);
    return Response{.body = "done"};
  };
  const Site site({{"GET", "/change", anyone, Threads::change, stick},
                   {"GET", "/slow", anyone, Threads::slow_read, stick}});
  std::list<RawClient> waiting;
  for (int count = 0; count < 140; ++count) {
    waiting.emplace_back(site, "GET /change HTTP/1.1\r\n\r\n");
    waiting.emplace_back(site, "GET /slow HTTP/1.1\r\n\r\n");
  }
  CHECK(eventually([&] { return stuck > 128; }));
  CHECK(RawClient(site, ping).read("pong").ends_with("pong"));
  release.set_value();
  for (RawClient& client : waiting) {
    CHECK(client.read("done").ends_with("done"));
  }
}

TEST_CASE("over TLS a token goes only to a master under the authority that it pins") {
  const Authority authority = Authority::create();
  const std::string token = make_token(fingerprint_of(authority.certificate()));
  const std::string content(3 * mebibyte, 'a');

  const Site real({{"GET", "/large", anyone, Threads::read,
                    [&](const Request&) { return Response{.body = content}; }}},
                  {}, authority.issue_to_master({"another-name.invalid"}));
  Client client = real.client(token);
  CHECK(client.send("POST", "/echo/a", "b").body == "a||b");
  CHECK((client.send("GET", "/large").body == content));
  Client plain({false, real.url.address}, "admin");
  CHECK_THROWS_WITH(plain.send("POST", "/echo/a", "b"), Contains("use https://"));

  const std::string key = make_key();
  Credentials borrowed = Authority::create().issue_to_master({});
  const Credentials stranger = borrowed;
  borrowed.authority = authority.certificate();
  const Credentials agent{key, authority.issue_to_agent("a", make_certificate_request(key, "a")),
                          authority.certificate()};
  for (const Credentials& credentials : {stranger, borrowed, agent}) {
    const Site other({}, {}, credentials);
    CHECK_THROWS_WITH(other.client(token).send("POST", "/echo/a"), Contains("is not the master"));
    CHECK(other.tokens_seen == 0);
  }
}

TEST_CASE("a busy port and an absent master are named") {
  Site site;
  CHECK_THROWS_WITH(Listener::open(site.url.address), Contains("already in use"));
  site.server.reset();
  CHECK_THROWS_WITH(site.client().send("GET", "/ping"), Contains("can't reach the master"));
}

TEST_CASE("URLs are read as people write them") {
  CHECK(Url::parse("http://localhost:7380/").text() == "http://localhost:7380");
  CHECK(Url::parse("http://a/x,y, https://b:1/").list() == "http://a:80/x,y,https://b:1");
  CHECK(Url::parse("https://[::1]/ci/").text() == "https://[::1]:443/ci");
  for (const char* wrong :
       {"", "localhost:7380", "http://", "http://a:b", "http://me@a", "ftp://a"}) {
    CHECK_THROWS_WITH(Url::parse(wrong), Contains("is not a master's URL"));
  }
  // A client connects only when it is used.
  CHECK_THROWS_WITH(Client(Url::parse("http://ci.invalid"), "token"), Contains("in the clear"));
}
