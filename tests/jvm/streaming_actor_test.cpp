// Real JVMs on jars that arrive through the two actors, compared with plain `java -cp`.
#include <zlib.h>

#include "tests/jvm/two_ends.hpp"

namespace drover::test {
namespace {

constexpr int chain_length = 100;

/// The probe, and a chain of classes in which each loads the next.
const Contents& probe_classes() {
  static const Contents classes = [] {
    std::string chain = "package probe; public ";
    for (int link = 0; link < chain_length; ++link) {
      const std::string rest =
          link + 1 < chain_length ? "Chain" + std::to_string(link + 1) + ".length()" : "0";
      chain += "class Chain" + std::to_string(link) +
               " { public static int length() { return 1 + " + rest + "; } }\n";
    }
    return compile({{"Probe.java", read_file(source_folder() / "tests/jvm/Probe.java")},
                    {"Chain0.java", chain}});
  }();
  return classes;
}

/// A jar behind a link, with a second jar in its manifest, and a class folder.
struct Tool : TwoEnds {
  explicit Tool(PrefetchMode mode) : TwoEnds(mode) {
    Contents own = probe_classes();
    own.insert({{"note.txt", "first"},
                {"twin.txt", "old"},
                {"META-INF/versions/11/twin.txt", "new"},
                {"META-INF/services/java.lang.Runnable", "probe.Probe"},
                {"ballast.bin", noise(2 * mebibyte)}});
    Contents other{{"note.txt", "second"}};
    for (unsigned part = 0; part < 32; ++part) {
      (part % 2 == 0 ? own : other)["part" + std::to_string(part)] = noise(20'000, part);
    }
    make_jar(scratch / "real dir/probe-1.jar", own,
             "Implementation-Version: 4.2\nMulti-Release: true\nSealed: true\n"
             "Class-Path: lib/other.jar absent.jar\n");
    make_jar(scratch / "real dir/lib/other.jar", other);
    fs::create_symlink("real dir/probe-1.jar", scratch / "probe.jar");
    scratch.write("classes/note.txt", "third");
  }

  JavaStep step(const std::string& argument,
                const std::vector<std::string>& entries = {"probe.jar"}) {
    JavaStep made = step_for(entries, "probe.Probe");
    made.arguments = {argument};
    return made;
  }

  std::string locally(const std::string& argument,
                      const std::vector<std::string>& entries = {"probe.jar"}) const {
    std::string joined;
    for (const std::string& entry : entries) {
      joined += (joined.empty() ? "" : ":") + (scratch / entry).string();
    }
    const Outcome outcome = run({jdk_tool("java"), "-cp", joined, "probe.Probe", argument});
    REQUIRE_MESSAGE(outcome.status == 3, outcome.output);
    return outcome.output;
  }

  fs::path await_archive() {
    REQUIRE(eventually([&] { return figure(cache, "archives") == 1; }, std::chrono::minutes(3)));
    const fs::recursive_directory_iterator files(scratch / "cache/v1/archives");
    return *std::find_if(begin(files), end(files),
                         [](const fs::path& file) { return file.extension() == ".jsa"; });
  }

  void await_whole_jars(std::uint64_t count) {
    REQUIRE(eventually([&] { return figure(cache, "whole_jars") == count; }));
  }
};

TEST_CASE("a program sees the same as under java -cp while its jars are still missing") {
  Tool tool(PrefetchMode::off);
  const std::vector<std::string> entries{"probe.jar", "classes"};
  const auto streamed = tool.execute(tool.step("look", entries));
  CHECK(streamed.output == tool.locally("look", entries));
  CHECK(streamed.status == 3);
  CHECK(streamed.launch.placeholders.size() == 2);
  CHECK(streamed.traffic.round_trips >= 16);  // 32 parts, but the two jars may share a trip.
  CHECK(streamed.traffic.bytes < mebibyte);
}

TEST_CASE("a signed jar keeps its signers while it streams") {
  Tool tool(PrefetchMode::off);
  const std::string keys = (tool.scratch / "keys").string();
  REQUIRE(run({jdk_tool("keytool"), "-genkeypair", "-keyalg", "EC", "-alias", "a", "-dname", "CN=a",
               "-keystore", keys, "-storepass", "secret"})
              .status == 0);
  REQUIRE(run({jdk_tool("jarsigner"), "-keystore", keys, "-storepass", "secret",
               (tool.scratch / "real dir/probe-1.jar").string(), "a"})
              .status == 0);
  const auto streamed = tool.execute(tool.step("look"));
  CHECK(streamed.output.find("\nsigned\n") != std::string::npos);
  CHECK(streamed.output == tool.locally("look"));
  CHECK(streamed.traffic.bytes < mebibyte);
}

TEST_CASE("a warm agent runs from an archive and fetches nothing, even after a restart") {
  Tool tool(PrefetchMode::full);
  const std::string expected = tool.locally("look");
  CHECK(tool.execute(tool.step("look")).output == expected);
  tool.await_whole_jars(2);
  const auto sent = tool.figure(tool.prefetch, "bytes_sent");
  CHECK(sent <= tool.figure(tool.cache, "bytes"));
  const fs::path archive = tool.await_archive();

  tool.stop_cache();
  tool.start_cache();
  const auto warm = tool.execute(tool.step("look"));
  CHECK(warm.output == expected);
  CHECK(warm.traffic == Traffic{});
  CHECK(tool.figure(tool.prefetch, "bytes_sent") == sent);

  std::vector<std::string> command = warm.launch.command;
  CHECK(command.at(1) == "-XX:SharedArchiveFile=" + fs::canonical(archive).string());
  command.insert(command.begin() + 1, "-Xshare:on");  // This refuses an archive that doesn't fit.
  CHECK(run(command).output == expected);

  tool.stop_cache();
  const auto time = fs::last_write_time(archive);
  fs::permissions(archive, fs::owner_all);
  File(archive, O_WRONLY).write_at(mebibyte, noise(4 * mebibyte));
  fs::last_write_time(archive, time);
  tool.start_cache();
  const auto without = tool.execute(tool.step("look"));
  CHECK(without.output == expected);
  CHECK(std::ranges::count(without.launch.command, warm.launch.command.at(1)) == 0);
}

TEST_CASE("a full cache evicts the jar unused for longest, and never one that a build holds") {
  TwoEnds ends(PrefetchMode::full, 3 * mebibyte + mebibyte / 2);
  std::vector<JavaStep> steps;
  for (unsigned seed = 0; seed < 5; ++seed) {
    const std::string name = std::to_string(seed) + ".jar";
    make_jar(ends.scratch / name, {{"ballast", noise(mebibyte, seed)}});
    steps.push_back(ends.step_for({name}, "Absent"));
    steps.back().stream = false;
  }
  const auto holds_only = [&](const std::string& numbers) {
    return eventually([&] {
      std::string held;
      for (std::size_t index = 0; index < steps.size(); ++index) {
        const std::string digest = steps[index].class_path.files[0].digest.hex();
        held += fs::exists(ends.scratch / "cache/v1/jars" / digest) ? std::to_string(index) : "";
      }
      return held == numbers;
    });
  };
  const JavaLaunch running = ends.prepare(ends.assign(steps[0])).value();
  for (const std::size_t index : {1U, 2U, 1U, 3U}) {
    ends.execute(steps[index]);
  }
  CHECK(holds_only("013"));
  ends.execute(steps[4]);
  CHECK(holds_only("034"));
  CHECK(ends.execute(steps[2]).traffic.bytes > mebibyte);

  caf::anon_send(ends.cache, EvictBlobs{"admin"});
  CHECK(holds_only("0"));
  CHECK(eventually([&] {
    return std::distance(fs::directory_iterator(ends.scratch / "cache/v1/views"), {}) == 1;
  }));
  CHECK(fs::exists(running.command.at(2)));
}

TEST_CASE("hints spare nine round trips in ten") {
  const auto round_trips = [](PrefetchMode mode) {
    Tool tool(mode);
    const auto run = tool.execute(tool.step("chain"));
    CHECK(run.output == std::to_string(chain_length) + "\n");
    return run.traffic.round_trips;
  };
  CHECK(round_trips(PrefetchMode::off) > chain_length);
  CHECK(round_trips(PrefetchMode::hints) <= chain_length / 10);
}

TEST_CASE("whoever opens a missing jar as a file waits for all of it") {
  Tool tool(PrefetchMode::hints);
  for (const char* opener : {"file", "child"}) {
    CHECK(tool.execute(tool.step(opener)).output == tool.locally(opener));
  }
}

TEST_CASE("a step that turns streaming off starts once its jars are whole") {
  Tool tool(PrefetchMode::off);
  JavaStep step = tool.step("chain");
  step.stream = false;
  const auto run = tool.execute(step);
  CHECK(run.status == 3);
  CHECK(run.launch.placeholders.empty());
  CHECK(run.traffic.round_trips == 1);
}

TEST_CASE("a running JVM waits through a restart of the cache") {
  Tool tool(PrefetchMode::off);
  const PrepareJava request = tool.assign(tool.step("pause"));
  bool restarted = false;
  const auto run = tool.execute(request, [&] {
    if (fs::exists(tool.scratch / "paused") && !std::exchange(restarted, true)) {
      tool.disconnect();
      tool.scratch.write("go", "");
      REQUIRE(eventually([&] { return tool.figure(tool.cache, "waiting_steps") == 1; }));
      tool.stop_cache();
      tool.start_cache();
      CHECK(tool.prepare(request).value().placeholders.size() == 2);
    }
  });
  CHECK(restarted);
  CHECK(run.status == 3);
  const std::string ballast = noise(2 * mebibyte);
  const auto sum = crc32_z(0, reinterpret_cast<const Bytef*>(ballast.data()), ballast.size());
  CHECK(run.output == std::to_string(sum) + "\n");
}

TEST_CASE("a cached jar that is damaged is fetched again") {
  Tool tool(PrefetchMode::full);
  const JavaStep step = tool.step("file");
  const std::string expected = tool.execute(step).output;
  tool.await_whole_jars(2);
  const fs::path data =
      tool.scratch / "cache/v1/jars" / step.class_path.files[0].digest.hex() / "data";
  SUBCASE("while the agent was down") {
    tool.stop_cache();
    const auto time = fs::last_write_time(data);
    File(data, O_WRONLY).write_at(mebibyte, "damage");
    fs::last_write_time(data, time);
    tool.start_cache();
  }
  SUBCASE("by a build") { File(data, O_WRONLY).resize(100); }
  const auto healed = tool.execute(step);
  CHECK(healed.output == expected);
  CHECK(healed.traffic.bytes > 2 * mebibyte);
}

TEST_CASE("an absolute Class-Path entry never leads to the agent's own file") {
  Tool tool(PrefetchMode::off);
  const fs::path named = make_jar(tool.scratch / "named.jar", {{"note.txt", "meant"}});
  const fs::path absent = tool.scratch / "absent.jar";
  Contents files;
  SUBCASE("in a plain jar") {}
  SUBCASE("in a jar with signature files") { files["META-INF/A.SF"] = "Signature-Version: 1.0\n"; }
  make_jar(tool.scratch / "front.jar", files,
           "Class-Path: \n " + named.string() + "\n  file:" + absent.string() + "\n");
  const std::vector<std::string> entries{"front.jar", "probe.jar"};
  const std::string expected = tool.locally("notes", entries);
  JavaStep step = tool.step("notes", entries);

  make_jar(named, {{"note.txt", "decoy"}});
  make_jar(absent, {{"note.txt", "decoy"}});
  CHECK(tool.execute(step).output == expected);
  step.stream = false;
  CHECK(tool.execute(step).output == expected);
}

TEST_CASE("a step that can't start is told why") {
  TwoEnds ends(PrefetchMode::full);
  make_jar(ends.scratch / "a.jar", {});
  JavaStep step = ends.step_for({"a.jar"}, "A");
  std::string expected;
  SUBCASE("no JVM") {
    step.home = "/nowhere";
    expected = "no JVM at /nowhere/bin/java";
  }
  SUBCASE("a jar that the master lacks") {
    step.class_path.files[0].digest = {};
    expected = "a.jar: the master doesn't have it";
  }
  SUBCASE("a jar that is damaged on the master") {
    const fs::path stored =
        ends.scratch / "store" / (step.class_path.files[0].digest.hex() + ".jar");
    File(stored, O_WRONLY).write_at(10, "damage");
    step.stream = false;
    expected = "a.jar: the master doesn't have it, or its copy was damaged";
  }
  SUBCASE("a path that leaves the view") {
    step.class_path.files[0].path = "../a.jar";
    expected = "must be relative";
  }
  const std::string message = ends.prepare(ends.assign(step)).error().what();
  CHECK_MESSAGE(message.find(expected) != std::string::npos, message);
}

}  // namespace
}  // namespace drover::test
