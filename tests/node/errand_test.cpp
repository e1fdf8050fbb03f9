#include <doctest/doctest.h>

#include "actors/agent/uplink/programs.hpp"
#include "actors/node/errands/errand_server.hpp"
#include "actors/node/tls/acceptor.hpp"
#include "actors/node/tls/caller.hpp"
#include "actors/platform/hash.hpp"
#include "tests/node/farm_keys.hpp"
#include "tests/node/polling.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

using namespace std::chrono_literals;
using enum Error::Kind;

struct ErrandSite : FarmKeys {
  explicit ErrandSite(ErrandLimits limits = {.patience = 60s})
      : errands(
            Bundle::own(), authority, [](const Peer& peer) { return peer.name != "removed"; },
            limits) {}

  TlsSocket call(const Credentials& keys) const {
    return Caller(keys, acceptor.address(), never)
        .call_for_errand(std::chrono::steady_clock::now() + 60s);
  }

  std::string ask(const Credentials& keys, const std::string& request,
                  std::uint64_t limit = gibibyte) const {
    std::string answer;
    Errand(call(keys), 60s, never).ask(request, limit, [&](std::string_view bytes) {
      answer += bytes;
    });
    return answer;
  }

  StopSignal never;
  ErrandServer errands;
  Acceptor acceptor{master_keys, {"127.0.0.1", 0}, [this](TlsSocket socket) {
                      errands.serve(std::move(socket));
                    }};
};

TEST_CASE_FIXTURE(ErrandSite, "an errand gets the bundle's files and no others") {
  const auto manifest = BundleManifest::parse(ask(agent_keys, "manifest"));
  const auto libc = std::ranges::find(manifest.files, "libc.so.6", &BundleFile::name);
  REQUIRE(libc != manifest.files.end());
  CHECK(Digest{sha256(ask(agent_keys, "file libc.so.6"))} == libc->digest);
  CHECK(fails_with(unavailable, "no such file", [&] { ask(agent_keys, "file ../drover"); }));
  CHECK(fails_with(unavailable, "no such errand", [&] { ask(agent_keys, "tea"); }));
  CHECK(fails_with(too_large, "10 bytes", [&] { ask(agent_keys, "manifest", 10); }));
  CHECK(!result_of([&] { ask(agent_keys, std::string(5000, 'x')); }));
}

TEST_CASE_FIXTURE(ErrandSite, "an errand of a removed agent gets nothing") {
  for (const char* request : {"manifest", "file drover", "certificate"}) {
    CHECK(fails_with(forbidden, "has been removed", [&] { ask(enrol("removed"), request); }));
  }
}

TEST_CASE_FIXTURE(ErrandSite, "an errand renews a certificate only when it is due, however late") {
  CHECK(ask(agent_keys, "certificate").empty());
  const auto long_ago = wall_clock() - std::chrono::days(1000);
  agent_keys.certificate =
      authority.renew("linux-1", agent_keys.certificate, long_ago).value_or("");
  agent_keys.certificate = ask(agent_keys, "certificate");
  CHECK(ask(agent_keys, "certificate").empty());
}

TEST_CASE_FIXTURE(ErrandSite, "an errand is served while another agent hoards connections") {
  const Credentials hoarder = enrol("hoarder");
  std::vector<TlsSocket> silent;
  while (silent.size() < 20) {
    silent.push_back(call(hoarder));
  }
  CHECK(ask(agent_keys, "certificate").empty());
  CHECK(
      eventually([&] { return std::ranges::count_if(silent, was_dropped, &TlsSocket::fd) == 17; }));
}

TEST_CASE("an errand of a removed agent holds no thread, even if it is silent") {
  const ErrandSite farm({.at_once = 1, .patience = 1h});
  const TlsSocket silent = farm.call(farm.enrol("removed"));
  REQUIRE(eventually([&] { return was_dropped(silent.fd()); }));
  CHECK(farm.ask(farm.agent_keys, "certificate").empty());
}

TEST_CASE("an errand that is silent, or that doesn't read its answer, loses its turn") {
  const ErrandSite farm({.at_once = 1, .patience = 300ms});
  const TlsSocket silent = farm.call(farm.enrol("silent"));
  Errand deaf(farm.call(farm.enrol("deaf")), 60s, farm.never);
  deaf.write("file drover\n");
  CHECK(farm.ask(farm.agent_keys, "certificate").empty());
  CHECK(eventually([&] { return was_dropped(silent.fd()); }));
}

TEST_CASE("an errand's bundle is installed only if it is sound and for this machine") {
  const Scratch home;
  BundleManifest manifest{machine_architecture(), "2.0", {{"drover", 4, {sha256("good")}}}};
  std::string content = "good";
  const auto fetch = [&] {
    Programs(home.path()).fetch([&](const std::string& request, auto, const Errand::Sink& sink) {
      sink(request == "manifest" ? manifest.text() : content);
    });
  };
  SUBCASE("another architecture") {
    manifest.architecture = "vax";
    CHECK(fails_with(conflict, "is for vax and this machine is", fetch));
  }
  SUBCASE("a name that leads elsewhere") {
    manifest.files[0].name = "../drover";
    CHECK(fails_with(invalid, "malformed", fetch));
  }
  SUBCASE("a damaged file") {
    content = "evil";
    CHECK(fails_with(unavailable, "does not match its digest", fetch));
  }
  SUBCASE("a program that doesn't run") { CHECK(fails_with(conflict, "does not run", fetch)); }
  CHECK(!fs::exists(home / manifest.folder()));
}

}  // namespace
}  // namespace drover::test
