#include <doctest/doctest.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "actors/node/tls/certificates.hpp"
#include "messages/version.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"

namespace drover::test {
namespace {

struct UpgradingFarm : Farm {
  /// Restarts the master from a copy of the program whose version begins with `digit`, and then
  /// deletes the copy, as a further upgrade of its package would.
  void upgrade_master(char digit) {
    const std::string version = std::string(program_version()) + '\0';
    std::string program = read_file(drover_program());
    REQUIRE(program.find(version) != std::string::npos);
    for (auto at = program.find(version); at != std::string::npos;
         at = program.find(version, at + 1)) {
      program[at] = digit;
    }
    const fs::path copy = folder / "drover";
    replace_file(copy, program, 0755);
    (upgraded ? *upgraded : master()).stop();
    fs::remove(home() / "endpoints.json");
    upgraded.emplace(folder / "upgraded",
                     Command{{copy.string(), "master", "--home", home().string(), "--cluster",
                              cluster(), "--http", url().substr(url().rfind('/') + 1), "--staging",
                              (folder / "staging").string()}},
                     "");
    REQUIRE(eventually([&] { return fs::exists(home() / "endpoints.json"); }));
    fs::remove(copy);
  }

  /// Waits until the master has welcomed the agent's program of that version, and returns its
  /// folder.
  fs::path await_bundle(char digit) const {
    std::string current;
    REQUIRE(eventually([&] {
      current = read_file_if_exists(programs / "current").value_or("");
      return current.find(std::string{' ', digit} + std::string(program_version().substr(1))) !=
             std::string::npos;
    }));
    return programs / current.substr(2, 64);
  }

  Program& start_odd_agent() {
    return start({"agent", "--master", url(), "--token-file", join_file().string(), "--name", "a1",
                  "--home", programs.parent_path().string()});
  }

  fs::path programs = folder / "an: odd home" / "programs";
  std::optional<Program> upgraded;
};

TEST_CASE_FIXTURE(UpgradingFarm, "an agent follows its master's upgrades while its build goes on") {
  Program& agent = start_odd_agent();
  start_held_build("held");
  add_job("probe",
          R"({"steps": [{"sh": "echo \"[$LD_LIBRARY_PATH]\"; readlink /proc/$PPID/exe"}]})");

  upgrade_master('8');
  const fs::path first = await_bundle('8');
  fs::create_hard_link(first / "libc.so.6", folder / "first libc");
  upgrade_master('9');
  const fs::path second = await_bundle('9');
  CHECK(fs::equivalent(second / "libc.so.6", folder / "first libc"));
  CHECK(eventually([&] { return !fs::exists(first); }));

  release();
  CHECK(reach("finished", "held").at("result") == "success");
  CHECK(steps_output(log("held")) == "before\nafter\n");
  command({"run", "probe"});
  CHECK(steps_output(log("probe")) == "[]\n" + fs::canonical(second / "ld.so").string() + "\n");
  // Only the master and the agent are left, with no keeper that waits to be reaped.
  CHECK(eventually([] { return descendants_of(::getpid()).size() == 2; }));

  CHECK(agent.stop().status == 0);
  const Program& restarted = start_odd_agent();
  CHECK(eventually([&] { return restarted.errors().find("is connected") != std::string::npos; }));
  CHECK(restarted.errors().find("fetching") == std::string::npos);
}

TEST_CASE_FIXTURE(Farm, "an agent follows its connect file, and renews an old certificate") {
  add_agent("a1").stop();
  const fs::path file = folder / "a1/membership.json";
  Json member = Json::parse(read_file(file));
  const auto authority = Authority::load(read_file(home() / "authority.pem"));
  const auto long_ago = wall_clock() - std::chrono::days(1000);
  member["certificate"] = authority.renew("a1", member["certificate"], long_ago).value_or("");
  replace_file(file, member.dump());
  fs::last_write_time(file, std::chrono::system_clock::to_time_t(long_ago));

  const Program& agent = start_agent("a1", {"--connect-file", "way"});
  REQUIRE(eventually([&] { return agent.errors().find("holds no address") != std::string::npos; }));
  folder.write("way", cluster() + "\n");
  CHECK(eventually(
      [&] { return !authority.renew("a1", Json::parse(read_file(file))["certificate"]); }));
}

}  // namespace
}  // namespace drover::test
