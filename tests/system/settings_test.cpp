// The settings of masters and agents, from flags, variables and files.
#include <doctest/doctest.h>

#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"

using namespace drover;
using test::Farm;
using test::Finished;
using test::Json;
using test::Machine;
using test::Words;

namespace {

Json settings_of(Machine& machine, Words words, const Environment& variables = {}) {
  words.emplace_back("--print-config");
  const Finished finished = machine.run(words, variables);
  REQUIRE_MESSAGE(finished.status == 0, finished);
  return Json::parse(finished.output);
}

void check_refusal(Machine& machine, Words words, const std::string& clue,
                   const Environment& variables = {}) {
  words.emplace_back("--print-config");
  const Finished finished = machine.run(words, variables);
  INFO(finished);
  CHECK(finished.status == 2);
  CHECK(finished.errors.find(clue) != std::string::npos);
}

/// As a flag or a variable has it.
std::string text_of(const Json& value) {
  if (value.is_array()) {
    return value.at(0).get<std::string>() + "," + value.at(1).get<std::string>();
  }
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// `wanted` holds every setting of the process.
void check_every_source(const std::string& process, const Json& wanted) {
  Machine machine;
  Words flags{process};
  Environment variables;
  for (const auto& [key, value] : wanted.items()) {
    std::string name = "drover-" + process;
    name.append("-").append(key);
    for (char& letter : name) {
      letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
    }
    if (!value.is_null()) {
      variables[name] = text_of(value);
    }
    if (!value.is_null() && value != false) {
      flags.push_back("--" + key + (value == true ? "" : "=" + text_of(value)));
    }
  }
  CHECK(settings_of(machine, flags) == wanted);
  CHECK(settings_of(machine, {process}, variables) == wanted);
  for (const Json& printed : {wanted, settings_of(machine, {process})}) {
    for (const char* file : {"all.json", "all.yaml"}) {
      machine.folder.write(file, printed.dump(2));
      CHECK(settings_of(machine, {process, "--config", file}) == printed);
    }
  }
}

}  // namespace

TEST_CASE("settings: each is a flag, a variable and a key, and what is printed can be read") {
  check_every_source("master", Json::parse(R"({
    "home": "/m", "http": "127.0.0.2:1", "http-certificate": "/c", "http-key": "/k",
    "http-plain": false, "url": "https://ci.test:8443", "cluster": "[::1]:2", "local-agents": 3,
    "log-policy": "staged", "staging": "/s", "staging-quota": "3MiB", "history-limit": "7GiB",
    "database": "postgresql://db.test/ci", "storage": "s3://builds/ci", "key-file": "/f",
    "storage-cache": "3GiB", "advertise": "ci.test:7381",
    "mirror-limit": "9GiB", "keep-names": true, "smtp": "smtps://mail.test",
    "smtp-credentials": "MAIL", "mail-from": "ci@example.org",
    "oidc-issuer": "https://id.test", "oidc-client": "ci", "oidc-secret-file": "/o",
    "oidc-groups": ["a=admin", "b=user:web"], "oidc-groups-claim": "roles",
    "oidc-name-claim": "upn", "oidc-scopes": "openid groups", "oidc-session": "90s",
    "grace": "90s", "prefetch": "off", "log-level": "error", "log-format": "json"})"));
  check_every_source("agent", Json::parse(R"({
    "master": "https://ci.test:8443", "token-file": "/t", "home": "/a", "name": "no",
    "labels": ["on", "1.10"], "executors": 4, "connect": "127.0.0.1:9", "connect-file": "/c",
    "cache-limit": "1GiB", "spool-limit": "9MiB", "min-free-disk": "3MiB", "workspace-age": "2d",
    "once": true, "sandbox": "always", "sandbox-paths": ["/a", "/b"],
    "log-level": "debug", "log-format": "json"})"));
}

TEST_CASE_FIXTURE(Machine, "settings: a flag beats a variable, which beats the file") {
  folder.write(
      ".config/drover/master.yaml",
      "grace: 1m\nlocal-agents: 1\nprefetch: off\nhttp-plain: yes\nstaging: fast\nhome: ~/m\n");
  const Json settings = settings_of(*this, {"master", "--grace", "3m"},
                                    {{"DROVER_MASTER_GRACE", "2m"},
                                     {"DROVER_MASTER_LOCAL_AGENTS", "2"},
                                     {"DROVER_MASTER_HTTP_PLAIN", "false"},
                                     {"DROVER_HOME", "/of/a/client"}});
  CHECK(settings.at("grace") == "3m");
  CHECK(settings.at("local-agents") == 2);
  CHECK(settings.at("http-plain") == false);
  CHECK(settings.at("prefetch") == "off");
  CHECK(settings.at("log-policy") == "batched");
  CHECK(settings.at("staging") == (folder / ".config/drover/fast").string());
  CHECK(settings.at("home") == (folder / "m").string());
  CHECK_FALSE(fs::exists(folder / "m"));

  CHECK(settings_of(*this, {"master"}, {{"DROVER_MASTER_CONFIG", "/dev/null"}}).at("grace") ==
        "15m");
  folder.write("xdg/drover/master.json", R"({"grace": "4m"})");
  CHECK(settings_of(*this, {"master"}, {{"XDG_CONFIG_HOME", (folder / "xdg").string()}})
            .at("grace") == "4m");
}

TEST_CASE_FIXTURE(Machine, "settings: a client's variables configure no process") {
  const Environment client{{"DROVER_URL", "https://ci.test"}, {"DROVER_TOKEN", "secret"}};
  CHECK(settings_of(*this, {"master"}, client) == settings_of(*this, {"master"}));
  CHECK(settings_of(*this, {"agent"}, {{"DROVER_URL", "https://ci.test"}, {"DROVER_HOME", "/m"}}) ==
        settings_of(*this, {"agent"}));
}

TEST_CASE_FIXTURE(Machine, "settings: a mistake is refused with its place") {
  const auto check_file = [&](const std::string& name, const char* text, const std::string& clue) {
    folder.write(name, text);
    check_refusal(*this, {"agent", "--config", name, "--executors", "2"}, name + clue);
  };
  check_file("a.yaml", "name: a\ncache_limit: 1GiB\n",
             R"(:2: unknown key "cache_limit": did you mean "cache-limit")");
  check_file("a.yaml", "name: a\n\nexecutors: 0\n", R"(:3: "executors": )");
  check_file("a.json", "{\n\"once\": \"maybe\"}", R"(:2: "once": expected true or false)");
  check_file("a.json", "{\n\"home\": [\"a\"]}", R"(:2: "home": expected text)");
  check_file("a.json", "{\"home\": \"\"}", R"(:1: "home": a path can't be empty)");
  check_file("a.json", "[]", ":1: expected an object");
  check_refusal(*this, {"agent", "--config", "absent.json"}, "absent.json");
  check_refusal(*this, {"master"}, "DROVER_MASTER_GRACE: ", {{"DROVER_MASTER_GRACE", "soon"}});
  check_refusal(*this, {"master", "--local-agents", "257"}, "0 to 256");

  const Finished misspelt = run({"master", "--print-config"}, {{"DROVER_MASTER_GRAEC", "1m"}});
  CHECK(misspelt.errors.find("DROVER_MASTER_GRAEC is not a setting") != std::string::npos);

  folder.write(".config/drover/agent.json", "");
  CHECK(settings_of(*this, {"agent"}).at("executors") == 1);
  folder.write(".config/drover/agent.yml", "");
  check_refusal(*this, {"agent"}, "remove one");
}

TEST_CASE_FIXTURE(Farm, "settings: an agent joins with nothing but its file") {
  folder.write(".config/drover/agent.yaml",
               "master: " + url() + "\ntoken-file: ../../join.token\nname: filed\nexecutors: 3\n");
  start({"agent"});
  REQUIRE(test::eventually([&] { return agent_state("filed") == "online"; }));
  CHECK(json({"agents"}).at(0).at("executors") == 3);
}
