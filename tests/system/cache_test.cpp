// What an admin can do to an agent's cache, and what the master does with its own jars.
#include <nlohmann/json.hpp>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

constexpr auto tool_source = "public class Tool { public static void main(String[] words) {} }";
constexpr auto tool_job = R"({"steps": [{"java": {"classpath": ["Tool.jar"], "main": "Tool"}}]})";

TEST_CASE_FIXTURE(Farm, "a warmed agent runs a job without class traffic, and can be emptied") {
  make_jar("Tool", tool_source);
  add_job("tool", tool_job);
  add_job("plain", R"({"steps": [{"sh": "true"}]})");
  Program& agent = add_agent("a");
  CHECK(json({"cache", "a"}).at("whole_jars") == 0);
  command({"cache", "a", "warm", "tool"});
  REQUIRE(eventually([&] { return json({"cache", "a"}).at("whole_jars") == 1; }));
  command({"run", "tool"});
  CHECK(show("tool").at("steps").at(0).at("classes").at("bytes") == 0);
  CHECK(command({"cache", "a"}) == Mentions{"whole_jars"});
  CHECK(eventually([&] {
    command({"cache", "a", "evict"});  // It spares a jar while an archive is made of it.
    return json({"cache", "a"}).at("whole_jars") == 0;
  }));

  CHECK(result_of({"cache", "b"}).errors == Mentions{"no agent"});
  CHECK(result_of({"cache", "a", "warm", "plain"}).errors == Mentions{"no java step"});
  CHECK(result_of({"cache", "a", "warm"}).status == 2);
  CHECK(result_of({"cache", "a", "melt"}).status == 2);
  agent.stop();
  REQUIRE(eventually([&] { return agent_state("a") == "offline"; }));
  CHECK(result_of({"cache", "a", "evict"}).errors == Mentions{"offline"});
}

TEST_CASE_FIXTURE(Farm, "jars that don't fit a cache aren't pushed again while a result waits") {
  master().stop();
  start_master({{"LD_PRELOAD", (build_folder() / "tests/libfaulty_disk.so").string()},
                {"FAULTY_FOLDER", (fs::canonical(home()) / "builds").string()}});
  make_jar("Tool", tool_source);
  add_job("tool", R"({"env": {"FAULT": ")" + (home() / "builds.unsyncable").string() + R"("},
    "steps": [{"sh": "touch \"$FAULT\""}, {"java": {"classpath": ["Tool.jar"], "main": "Tool"}}]})");
  add_agent("a", {"--cache-limit", "100"});
  command({"run", "tool", "--detach"});
  const auto prefetch = [&] { return json({"actors", "--kind", "prefetch"}).at(0).at("state"); };
  REQUIRE(eventually([&] { return json({"cache", "a"}).at("evictions") > 0; }));
  REQUIRE(eventually([&] { return prefetch().at("builds") == 0; }));
  // A last piece that was on its way may stay, if it is within the limit.
  CHECK(eventually([&] { return json({"cache", "a"}).at("bytes") <= 100; }));
  CHECK(json({"cache", "a"}).at("whole_jars") == 0);
  CHECK(show("tool").at("state") != "finished");

  fs::remove(home() / "builds.unsyncable");
  CHECK(reach("finished", "tool").at("result") == "success");
}

TEST_CASE_FIXTURE(Farm, "the janitor spares the jars of a queued build and of two versions") {
  const auto jars = [&] {
    std::vector<fs::path> found(fs::directory_iterator(home() / "jars"), {});
    std::erase_if(found, [](const fs::path& path) { return path.extension() != ".jar"; });
    return found;
  };
  make_jar("Tool", tool_source);
  for (const std::string version : {"queued", "replaced", "previous", "current"}) {
    File(folder / "Tool.jar", O_WRONLY | O_APPEND).write(version);
    add_job("tool", tool_job);
    if (version == "queued") {
      command({"run", "tool", "--detach"});
    }
  }
  master().stop();
  REQUIRE(jars().size() == 4);
  for (const fs::path& jar : jars()) {
    fs::last_write_time(jar, 1000);
  }
  start_master();
  REQUIRE(eventually([&] { return jars().size() < 4; }));
  REQUIRE(jars().size() == 3);
  for (const fs::path& jar : jars()) {
    CHECK(!read_file(jar).ends_with("replaced"));
  }
}

}  // namespace
}  // namespace drover::test
