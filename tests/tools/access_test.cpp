// Who may do what, and the record of it, on a real master.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "actors/master/store/database.hpp"
#include "actors/master/store/tables/audit_table.hpp"
#include "actors/node/tls/token.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tools/cli/remote.hpp"
#include "tools/http/server/server.hpp"

using namespace drover;
using namespace std::chrono_literals;
using test::eventually;
using test::Farm;
using test::Json;
using test::Words;

namespace {

const std::string job = R"({"parameters": {"A": ""}, "steps": [{"sh": "true"}]})";

Environment holder_of(Farm& farm, Words options) {
  options.insert(options.begin(), {"tokens", "create"});
  const std::string token = farm.command(options);
  return {{"DROVER_URL", farm.url()}, {"DROVER_TOKEN", token.substr(0, token.find('\n'))}};
}

void check_refusal(const test::Finished& finished, const std::string& clue) {
  INFO(finished);
  CHECK(finished.status != 0);
  CHECK(finished.errors.find(clue) != std::string::npos);
}

int status_of(Words arguments, const fs::path& folder) {
  const File log(folder / "tool.log", O_WRONLY | O_CREAT | O_APPEND);
  return Process({.arguments = std::move(arguments),
                  .environment = {{"PATH", "/usr/bin:/bin"}},
                  .folder = folder,
                  .output = log.fd(),
                  .errors = log.fd()})
      .wait();
}

/// Writes NAME.pem and NAME.key, for the host 127.0.0.1 unless another is given.
void make_certificate(const fs::path& folder, const std::string& name,
                      const std::string& host = "IP:127.0.0.1") {
  REQUIRE(status_of({"/usr/bin/openssl", "req", "-x509", "-newkey", "ed25519", "-nodes", "-subj",
                     "/CN=" + name, "-addext", "subjectAltName=" + host, "-out", name + ".pem",
                     "-keyout", name + ".key"},
                    folder) == 0);
}

}  // namespace

TEST_CASE("access: a limited user token runs and cancels its own jobs alone") {
  Farm farm;
  farm.add_job("a", job);
  farm.add_job("ab", job);
  farm.command({"run", "-d", "ab"});
  const Environment user = holder_of(farm, {"--role", "user", "--jobs", "c,a"});
  CHECK(farm.run({"run", "-d", "a"}, user).status == 0);
  CHECK(farm.run({"cancel", "a", "1"}, user).status == 0);
  check_refusal(farm.run({"run", "-d", "ab"}, user), "limited to these jobs: c, a");
  check_refusal(farm.run({"cancel", "ab", "1"}, user), "limited to these jobs");

  check_refusal(farm.result_of({"tokens", "create", "--role", "admin", "--jobs", "a"}),
                "role user");
  check_refusal(farm.result_of({"tokens", "create", "--role", "user", "--jobs", ","}), "job name");
  check_refusal(farm.result_of({"tokens", "create", "--role", "agent", "--labels", "a"}),
                "--names");
}

TEST_CASE("access: an agent keeps to its token's names and labels, also after a restart") {
  Farm farm;
  replace_file(farm.join_file(), farm.command({"tokens", "create", "--role", "agent", "--names",
                                               "arm-*", "--labels", "arm,linux"}));
  check_refusal(farm.start_agent("release").wait(), "limited to these agents: arm-*");
  farm.add_agent("arm-1", {"--labels", "arm"}).stop();
  farm.master().stop();
  farm.start_master();
  check_refusal(farm.start_agent("arm-1", {"--labels", "arm,release"}).wait(), "\"release\"");
  CHECK(farm.json({"agents"}).dump().find("release") == std::string::npos);
}

TEST_CASE("access: expiry and revocation end a token, and the logs that it follows") {
  Farm farm;
  const Environment brief = holder_of(farm, {"--role", "viewer", "--expires", "0.2s"});
  CHECK(eventually([&] { return farm.run({"status"}, brief).status != 0; }));
  check_refusal(farm.run({"status"}, brief), "expired");

  farm.add_agent("a");
  farm.start_held_build("held");
  test::Program& follower =
      farm.start({"logs", "held", "-f"},
                 holder_of(farm, {"--role", "viewer", "--name", "v", "--expires", "1h"}));
  REQUIRE(eventually([&] { return follower.output().find("before") != std::string::npos; }));
  farm.command({"tokens", "revoke", "v"});
  farm.release();
  check_refusal(follower.wait(), "revoked");
  CHECK(test::steps_output(follower.output()).find("after") == std::string::npos);
}

TEST_CASE("access: the admin token is recovered while the master runs") {
  Farm farm;
  CHECK(farm.run({"tokens", "recover", "--home", farm.home().string()}).status == 0);
  check_refusal(farm.result_of({"tokens"}), "revoked");
  CHECK(farm.run({"tokens", "--home", farm.home().string()}).status == 0);
  check_refusal(farm.run({"tokens", "recover", "--home", "."}), "not a master's home");
}

TEST_CASE("access: the audit log has each change that succeeded, and no value") {
  Farm farm;
  farm.add_job("a", job);
  const Environment user = holder_of(farm, {"--role", "user", "--name", "u"});
  farm.run({"run", "-d", "a", "-p", "A=private"}, user);
  farm.run({"queue", "pause"}, user);
  farm.run({"cancel", "a", "1"}, user);
  // With no other commit and no reader to prompt it, the last entry still reaches the disk.
  CHECK(eventually([&] {
    return Sql(farm.home() / "state.db").number("SELECT count(*) FROM audit WHERE who = 'u'") == 2;
  }));
  farm.command({"queue", "pause"});
  farm.master().stop();
  farm.start_master();
  farm.command({"queue", "resume"});

  cli::Remote admin(
      cli::Whereabouts{http::Url::parse(farm.url()), farm.admin().at("DROVER_TOKEN")});
  const Json entries = admin.get_pages("/audit?limit=2", 100);
  CHECK(entries == farm.json({"audit"}));
  Words deeds;
  for (const Json& entry : entries) {
    deeds.push_back(entry.at("who").get<std::string>() + " " + entry.at("deed").get<std::string>());
  }
  CHECK(deeds == Words{"admin POST /api/v1/queue/resume", "admin POST /api/v1/queue/pause",
                       "u POST /api/v1/jobs/a/builds/1/cancel", "u POST /api/v1/jobs/a/builds",
                       "admin POST /api/v1/tokens", "admin PUT /api/v1/jobs/a",
                       "admin POST /api/v1/tokens", "(the home) write admin.token"});
  CHECK(entries.at(3).at("detail") == "build 1");
  CHECK(entries.dump().find("private") == std::string::npos);
  CHECK(entries.dump().find(user.at("DROVER_TOKEN")) == std::string::npos);
}

TEST_CASE("access: audit entries cause no write of their own until due, and the oldest go") {
  const test::Scratch scratch;
  Database database(scratch / "state.db");
  const auto add = [](Sql& sql) { add_audit_entry(sql, {}, 2); };
  const auto entries = [&] {
    return database.read([](Sql& sql) { return list_audit_entries(sql, {}, 10); });
  };
  database.defer(add, 1h);
  database.defer(add, 1h);
  database.commit({[](Sql&) {}});
  CHECK(entries().empty());
  database.commit({add});
  REQUIRE(entries().size() == 2);
  CHECK(entries().front().id == 3);
}

TEST_CASE("access: others get the operator's certificate, and drover the pinned one") {
  const test::Scratch files;
  make_certificate(files.path(), "site");
  make_certificate(files.path(), "other");
  const std::string certificate = (files / "site.pem").string();
  Farm farm({"--http-certificate", certificate, "--http-key", (files / "site.key").string()});
  REQUIRE(farm.url().starts_with("https://"));
  CHECK(farm.result_of({"status"}).status == 0);
  CHECK(status_of({"/usr/bin/openssl", "s_client", "-connect", farm.url().substr(8), "-CAfile",
                   certificate, "-verify_return_error", "-verify_ip", "127.0.0.1"},
                  files.path()) == 0);
  check_refusal(farm.run({"master", "--http", "127.0.0.1:0", "--cluster", "127.0.0.1:0",
                          "--staging", "staging", "--http-certificate", certificate, "--http-key",
                          (files / "other.key").string()}),
                "other.key must hold the key of that certificate");
}

TEST_CASE("access: a proxy gets the token only with a trusted certificate for its own host") {
  test::Machine machine;
  make_certificate(machine.folder.path(), "right");
  make_certificate(machine.folder.path(), "wrong", "DNS:elsewhere.invalid");
  const auto ask = [&](const std::string& presented, const std::string& trusted) {
    const std::string certificate = read_file(machine.folder / (presented + ".pem"));
    http::Router router([](const std::string&) { return TokenRecord{"a", Role::admin}; });
    router.add({{"POST", "/api/v1/queue/pause", Role::admin, http::Threads::change,
                 [](const http::Request&) { return http::Response{204}; }}});
    http::Listener listener = http::Listener::open({"127.0.0.1", 0});
    const http::Url url{true, listener.address};
    const http::Server proxy(std::move(listener), std::move(router),
                             http::server_tls({read_file(machine.folder / (presented + ".key")),
                                               certificate, certificate}));
    return machine.run({"queue", "pause"}, {{"DROVER_URL", url.text()},
                                            {"DROVER_TOKEN", make_token({})},
                                            {"SSL_CERT_FILE", trusted + ".pem"}});
  };
  CHECK(ask("right", "right").status == 0);
  check_refusal(ask("right", "wrong"), "the token was not sent");
  check_refusal(ask("wrong", "wrong"), "mismatch");
}

TEST_CASE("access: behind a proxy the master is plain, and gives its public URL") {
  test::Machine machine;
  machine.start({"master", "--home", "m", "--http", "127.0.0.1:0", "--cluster", "127.0.0.1:0",
                 "--staging", "staging", "--http-plain", "--url", "https://ci.invalid:8443/farm/",
                 "--local-agents", "1"});
  REQUIRE(eventually([&] { return fs::exists(machine.folder / "m/endpoints.json"); }));
  const Json endpoints = Json::parse(read_file(machine.folder / "m/endpoints.json"));
  REQUIRE(endpoints.value("local_url", "").starts_with("http://127.0.0.1:"));
  const auto build = machine.run({"run", "--home", "m", "--", "printenv", "BUILD_URL"});
  CHECK(test::steps_output(build.output).starts_with("https://ci.invalid:8443/farm/"));
}
