// A step's result depends neither on what the cache holds nor on the agent's locale.
// The JDKs are the default one, those in /usr/lib/jvm, and those in DROVER_TEST_JDKS.
#include <set>
#include <sstream>

#include "actors/jvm/jvm.hpp"
#include "tests/jvm/two_ends.hpp"

namespace drover::test {
namespace {

using Words = std::vector<std::string>;

std::set<std::string> jdks(int oldest, int newest = 1000) {
  std::vector<fs::path> candidates;
  result_of([&] { candidates.assign(fs::directory_iterator("/usr/lib/jvm"), {}); });
  result_of(
      [&] { candidates.push_back(fs::canonical(jdk_tool("java")).parent_path().parent_path()); });
  std::istringstream more(current_environment()["DROVER_TEST_JDKS"]);
  for (std::string home; std::getline(more, home, ':');) {
    candidates.emplace_back(home);
  }
  std::set<std::string> homes;
  for (const fs::path& home : candidates) {
    const auto jvm = result_of([&] { return find_jvm({.home = home.string()}, {}); });
    if (jvm && jvm.value().version >= oldest && jvm.value().version <= newest) {
      homes.insert(fs::canonical(home).string());
    }
  }
  return homes;
}

doctest::skip needs_java(int oldest, int newest = 1000) {
  return doctest::skip(jdks(oldest, newest).empty());
}

Contents class_named(const std::string& prefix) {
  static const Contents all =
      compile({{"Steady.java", read_file(source_folder() / "tests/jvm/Steady.java")}});
  Contents found = all;
  std::erase_if(found, [&](const auto& file) { return !file.first.starts_with(prefix); });
  return found;
}

Contents second_jar() {
  Contents files = class_named("Second");
  files["note.txt"] = "meant";
  return files;
}

/// Two jars, and an agent that has neither.
struct Steady : TwoEnds {
  explicit Steady(const std::string& home, const Words& options = {},
                  PrefetchMode mode = PrefetchMode::off)
      : TwoEnds(mode) {
    make_jar(scratch / "first.jar", class_named("Steady"));
    make_jar(scratch / "second.jar", second_jar());
    step = step_for({"first.jar", "second.jar"}, "Steady");
    step.home = home;
    step.options = options;
  }

  PrepareJava request() {
    PrepareJava made = assign(step);
    made.environment = environment;
    return made;
  }

  Run succeed() {
    Run run = execute(request());
    CHECK_MESSAGE(run.status == 0, run.output);
    CHECK_MESSAGE(run.output.find("second\n") != std::string::npos, run.output);
    return run;
  }

  void check_is_always_plain() {
    for (int build = 0; build < 2; ++build) {
      const JavaLaunch launch = succeed().launch;
      CHECK(launch.placeholders.empty());
      CHECK(launch.command.size() == step.options.size() + 4);
    }
  }

  void await_archive() {
    REQUIRE(eventually([&] { return figure(cache, "archives") == 1; }, std::chrono::minutes(3)));
  }

  JavaStep step;
  Variables environment;  ///< It has no locale.
};

void check_is_plain_on(const std::set<std::string>& homes, const Words& options) {
  for (const std::string& home : homes) {
    INFO(home, " ", options.front());
    Steady(home, options).check_is_always_plain();
  }
}

TEST_CASE("a system class loader works cold and warm" * needs_java(17)) {
  check_is_plain_on(jdks(17), {"-Djava.system.class.loader=Steady$Loader"});
}

TEST_CASE("a step's own dynamic archive works cold and warm" * needs_java(17)) {
  check_is_plain_on(jdks(17), {"-XX:ArchiveClassesAtExit=own.jsa"});
}

TEST_CASE("a step's own automatic archive works cold and warm" * needs_java(19)) {
  check_is_plain_on(jdks(19), {"-XX:+AutoCreateSharedArchive", "-XX:SharedArchiveFile=own.jsa"});
}

TEST_CASE("a step's own AOT cache works cold and warm" * needs_java(25)) {
  check_is_plain_on(jdks(25), {"-XX:AOTCacheOutput=own.aot"});
}

TEST_CASE("a security manager works cold and warm" * needs_java(17, 23)) {
  check_is_plain_on(jdks(17, 23), {"-Djava.security.manager"});
}

TEST_CASE("a program that installs a security manager works cold and warm" * needs_java(17, 17)) {
  Steady steady(*jdks(17, 17).begin(), {}, PrefetchMode::full);
  steady.step.arguments = {"sandbox"};
  steady.succeed();
  steady.await_archive();
  steady.succeed();
}

TEST_CASE("an option in a variable or a file works cold and warm" * needs_java(17)) {
  const std::string option = "-XX:ArchiveClassesAtExit=own.jsa";
  Steady steady(*jdks(17).begin());
  steady.scratch.write("options", option);
  SUBCASE("JAVA_TOOL_OPTIONS") { steady.environment["JAVA_TOOL_OPTIONS"] = option; }
  SUBCASE("_JAVA_OPTIONS") { steady.environment["_JAVA_OPTIONS"] = option; }
  SUBCASE("JDK_JAVA_OPTIONS") { steady.environment["JDK_JAVA_OPTIONS"] = "@options"; }
  SUBCASE("a file") { steady.step.options = {"@options"}; }
  steady.check_is_always_plain();
  CHECK(fs::exists(steady.scratch / "own.jsa"));
}

TEST_CASE("ordinary options stream when cold and get an archive when warm" * needs_java(17)) {
  for (const std::string& home : jdks(17)) {
    INFO(home);
    const Words options{"-Xmx200m",          "-Xss2m",      "-ea",
                        "-Dmood=calm",       "--add-opens", "java.base/java.lang=ALL-UNNAMED",
                        "-XX:+UseParallelGC"};
    Steady steady(home, options);
    const auto cold = steady.succeed();
    CHECK(cold.launch.placeholders.size() == 2);
    steady.step.stream = false;
    steady.succeed();
    steady.await_archive();
    const auto warm = steady.succeed();
    CHECK(warm.launch.command.at(1).starts_with("-XX:SharedArchiveFile="));
    CHECK(warm.output == cold.output);
  }
}

TEST_CASE("jars whose paths aren't ASCII are found in every locale" * needs_java(17)) {
  Steady steady(*jdks(17).begin());
  Contents first = class_named("Steady");
  std::string url = "../bibliothèque/é.jar";
  SUBCASE("by a relative entry") {}
  SUBCASE("by an escaped entry") { url = "../biblioth%C3%A8que/%C3%A9.jar"; }
  SUBCASE("by an absolute entry") { url = (steady.scratch / "bibliothèque/é.jar").string(); }
  SUBCASE("by a signed jar's entry") { first["META-INF/A.SF"] = "Signature-Version: 1.0\n"; }
  make_jar(steady.scratch / "zoë/工具.jar", first, "Class-Path: \n " + url + "\n");
  make_jar(steady.scratch / "bibliothèque/é.jar", second_jar());
  make_jar(steady.scratch / "last.jar", {{"note.txt", "too late"}});
  fs::create_symlink("zoë/工具.jar", steady.scratch / "lien-à.jar");
  steady.step.class_path = steady.step_for({"lien-à.jar", "last.jar"}, "Steady").class_path;

  CHECK(steady.succeed().output == "second\n3\nmeant\nnull ANSI_X3.4-1968\n");
  steady.step.stream = false;
  CHECK(steady.succeed().output == "second\n3\nmeant\nnull ANSI_X3.4-1968\n");
  steady.environment["LANG"] = "C.UTF-8";
  CHECK(steady.succeed().output == "second\n3\nmeant\nC.UTF-8 UTF-8\n");
}

/// Makes the launcher look for another name, which is as if the JDK had changed its own.
void misspell(const fs::path& class_file, const std::string& name) {
  std::string bytes = read_file(class_file);
  const std::size_t constant =
      bytes.find(std::string{'\1', '\0', static_cast<char>(name.size())} + name);
  REQUIRE(constant != std::string::npos);
  bytes[constant + 3] = 'X';
  replace_file(class_file, bytes);
}

TEST_CASE("a launcher that misses a part of the JDK falls back, and says so" * needs_java(17)) {
  for (const std::string& home : jdks(17)) {
    for (const auto& [type, name] : Contents{
             {"Internals", "redefineModule"}, {"SearchPath", "path"}, {"ZipSources", "zfile"}}) {
      Steady steady(home);
      const PrepareJava request = steady.request();
      CHECK(steady.prepare(request).value().placeholders.size() == 2);
      misspell(fs::path(request.folder) / "launcher/drover/launcher" / (type + ".class"), name);
      const auto run = steady.execute(request);
      INFO(home, ": ", run.output);
      CHECK(run.status == 0);
      CHECK(run.output.starts_with("[drover] The launcher doesn't work on Java "));
      CHECK(run.output.substr(run.output.find('\n') + 1) == steady.succeed().output);
    }
  }
}

}  // namespace
}  // namespace drover::test
