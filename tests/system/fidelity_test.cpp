// Runs the same probes under plain `java -cp` and through a farm, and compares all that they print.
// DROVER_TEST_JDKS lists the homes of more JVMs to do it on, between colons.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"
#include "tests/system/probe_tool.hpp"

namespace drover::test {
namespace {

const ProbeTool& tool() {
  static const ProbeTool made;
  return made;
}

fs::path home_of(const fs::path& java) { return fs::canonical(java).parent_path().parent_path(); }

Words jvm_homes() {
  Words homes{home_of(jdk_tool("java")).string()};
  std::istringstream more(current_environment()["DROVER_TEST_JDKS"]);
  for (std::string home; std::getline(more, home, ':');) {
    homes.push_back(home);
  }
  return homes;
}

/// Shows only the first line that differs.
void check_same_lines(const std::string& there, const std::string& here) {
  const auto same =
      static_cast<std::size_t>(std::ranges::mismatch(there, here).in1 - there.begin());
  const std::size_t begin = there.substr(0, same).rfind('\n') + 1;
  const auto line_of = [&](const std::string& text) {
    const std::string rest = text.substr(begin) + "(the end)\n";
    return rest.substr(0, rest.find('\n'));
  };
  CHECK(line_of(there) == line_of(here));
}

/// A job, and what came of its command on the submitter's machine.
struct Probe {
  std::string job;
  Outcome local;
};

struct ProbedFarm : Farm {
  ProbedFarm(std::string jvm_home, const std::string& prefetch, bool with_folder)
      : Farm({"--prefetch", prefetch}),
        jvm(std::move(jvm_home)),
        class_path(tool().class_path(with_folder)) {}

  Probe add_probe(const std::string& name, const std::string& main = "probe.Fidelity") {
    tool().become_submitter();
    const Json step{
        {"classpath", class_path}, {"main", main}, {"args", Words{name}}, {"home", jvm}};
    add_job(name, Json{{"steps", Json::array({{{"java", step}}})}}.dump());
    const std::string joined = fmt::format("{}", fmt::join(class_path, ":"));
    // Like the agent, it has no locale.
    Probe probe{name,
                test::run({"/usr/bin/env", "-i", jvm + "/bin/java", "-cp", joined, main, name})};
    tool().become_agent();
    return probe;
  }

  std::vector<Probe> add_endings() {
    return {add_probe("exit"), add_probe("throw"), add_probe("headless", "no.Main")};
  }

  /// Returns the step's class traffic.
  Json compare(const Probe& probe, const std::string& agent) {
    INFO(probe.job, " on ", agent);
    const Finished there = result_of({"run", probe.job, "--labels", agent});
    CHECK(there.status == probe.local.status);
    check_same_lines(steps_output(there.output), probe.local.output);
    return json({"show", probe.job}).at("steps").at(0).at("classes");
  }

  /// The state of the agent's cache, once it has no work left.
  Json settled_cache(const std::string& agent) {
    Json cache;
    const auto is_settled = [&] {
      // An archive is made in what time others leave over, so asking without a pause starves it.
      std::this_thread::sleep_for(std::chrono::milliseconds(200));
      for (const Json& actor : json({"actors"})) {
        if (actor.at("kind") == "class-cache" && actor.at("node") == agent) {
          cache = actor.at("state");
        }
      }
      return cache.at("partial_jars") == 0 && cache.at("archiving") == false;
    };
    REQUIRE_MESSAGE(eventually(is_settled, std::chrono::minutes(5)), cache);
    return cache;
  }

  /// Java 8 neither streams nor gets archives.
  bool is_past_java_8() const { return fs::exists(home_of(jvm + "/bin/java") / "lib/modules"); }

  std::string jvm;
  Words class_path;
};

/// Two runs would also agree if the probes found nothing.
void check_is_thorough(const Outcome& local) {
  CHECK(local.status == 0);
  for (const char* finding :
       {"loaded by many threads: 160", "order.Twin: first", "version 4.2 Probes", "sealed unsigned",
        "open signed", "sealing violation", "signer information", "wide.Last: wide.Last",
        "odd.Huge: odd.Huge", "odd.Cut: java.lang.ClassFormatError", "service: class service.Two",
        "own loader: named.Absolutely", "named.Later: java.lang.ClassNotFound", "child: 0"}) {
    CHECK(local.output == Mentions{finding});
  }
}

TEST_CASE("a program can't tell that each of its classes is fetched when it is needed") {
  for (const std::string& home : jvm_homes()) {
    INFO(home);
    ProbedFarm farm(home, "off", true);
    farm.add_agent("cold");
    for (const Probe& ending : farm.add_endings()) {
      CHECK(ending.local.status != 0);
      farm.compare(ending, "cold");
    }
    const Probe all = farm.add_probe("all");
    check_is_thorough(all.local);
    CHECK(all.local.output == Mentions{"loose.InFolder: loose.InFolder"});
    const Json traffic = farm.compare(all, "cold");
    CHECK((traffic.at("round_trips") > 10) == farm.is_past_java_8());
    CHECK(farm.compare(all, "cold").at("round_trips") == 0);
  }
}

TEST_CASE(
    "a program can't tell a first run, a run with a profile and a warm one from a local one") {
  for (const std::string& home : jvm_homes()) {
    INFO(home);
    ProbedFarm farm(home, "full", false);
    const Probe all = farm.add_probe("all");
    check_is_thorough(all.local);
    Program& first = farm.add_agent("first");
    CHECK(farm.compare(all, "first").at("bytes") > 0);
    first.stop();
    farm.add_agent("second");
    CHECK(farm.compare(all, "second").at("bytes") > 0);
    farm.settled_cache("second");
    CHECK(farm.compare(all, "second").at("bytes") == 0);
    CHECK(farm.settled_cache("second").at("archives") == (farm.is_past_java_8() ? 1 : 0));
    farm.compare(all, "second");
    const std::string mapped =
        farm.command({"run", farm.add_probe("archives").job, "--labels", "second"});
    CHECK((steps_output(mapped) == Mentions{"/second/"}) == farm.is_past_java_8());
    for (const Probe& ending : farm.add_endings()) {
      farm.compare(ending, "second");
    }
  }
}

TEST_CASE_FIXTURE(Farm, "an agent without a locale runs a jar from a folder that isn't ASCII") {
  make_jar("Tool", R"(public class Tool {
    public static void main(String[] none) { System.out.println(System.getenv("LANG")); } })");
  fs::create_directory(folder / "zoë");
  fs::rename(folder / "Tool.jar", folder / "zoë/tool.jar");
  add_agent("a");
  add_job("tool", R"({"steps": [{"java": {"classpath": ["zoë/tool.jar"], "main": "Tool"}}]})");
  for (int build = 0; build < 2; ++build) {
    CHECK(steps_output(command({"run", "tool"})) == "null\n");
  }
}

TEST_CASE_FIXTURE(Farm, "a jar that is broken or too large is refused by name, with the reason") {
  const std::string sound = read_file(test::make_jar(folder / "sound.jar", {{"a", noise(500)}}));
  std::string garbled = sound;
  garbled.replace(garbled.find("PK\1\2"), 4, "oops");
  folder.write("empty.jar", "");
  folder.write("cut.jar", sound.substr(0, sound.size() / 2));
  folder.write("garbled.jar", garbled);
  fs::resize_file(folder.write("vast.jar", ""), std::uint64_t{3} << 30);
  File(folder / "vast.jar", O_WRONLY | O_APPEND).write(sound);

  for (const auto& [jar, reason] : Contents{{"empty.jar", "not a zip file"},
                                            {"cut.jar", "its end is missing"},
                                            {"garbled.jar", "directory is damaged"},
                                            {"vast.jar", "larger than 2 GiB"}}) {
    const Json step{{"classpath", Words{"sound.jar", jar}}, {"main", "A"}};
    const Json job{{"steps", Json::array({{{"java", step}}})}};
    const Finished refused = result_of({"jobs", "add", job_file("tool", job.dump())});
    CHECK(refused.status == 1);
    CHECK(refused.errors == Mentions{jar});
    CHECK(refused.errors == Mentions{reason});
  }
  CHECK(json({"jobs"}).empty());
}

}  // namespace
}  // namespace drover::test
