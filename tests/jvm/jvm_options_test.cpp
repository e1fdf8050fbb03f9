#include "actors/jvm/jvm_options.hpp"

#include <doctest/doctest.h>

#include "actors/jars/ascii_path.hpp"
#include "actors/jvm/archive_recipe.hpp"
#include "tests/support/jars.hpp"

namespace drover::test {
namespace {

using namespace std::string_literals;

FastPaths allowed_by(const Variables& environment) {
  return fast_paths_for(jvm_options({}, environment));
}

TEST_CASE("ordinary options keep every fast path") {
  CHECK(fast_paths_for({}) == FastPaths::archives);
  for (const char* option :
       {"-Xmx1g", "-Xss4m", "-ea", "-ea:org.example...", "-Dmood=calm", "-Dflag", "-Dto=@all",
        "-Dfile.encoding=UTF-8", "-Djava.io.tmpdir=/x", "-Djavax.net.ssl.trustStore=x",
        "--add-opens=java.base/java.lang=ALL-UNNAMED", "-XX:+UseG1GC", "-XX:-UsePerfData",
        "-XX:MaxRAMPercentage=50"}) {
    CHECK_MESSAGE(fast_paths_for({option}) == FastPaths::archives, std::string(option));
  }
  CHECK(fast_paths_for({"--add-opens", "java.base/java.io=ALL-UNNAMED"}) == FastPaths::archives);
  CHECK(fast_paths_for({"-Dpassword=\0SECRET\0"s}) == FastPaths::archives);
  CHECK(fast_paths_for({"-Xshare:auto", "-ea"}) == FastPaths::launcher);
}

TEST_CASE("one option that isn't known to be safe turns every fast path off") {
  for (const std::string& option :
       {"-Djava.system.class.loader=L"s, "-Djava.security.manager"s, "-Djdk.util.jar.version=9"s,
        "-Dpath.separator=;"s, "-XX:ArchiveClassesAtExit=a"s, "-XX:+AutoCreateSharedArchive"s,
        "-XX:AOTCacheOutput=a"s, "-XX:+UseNextYearsIdea"s, "-XX:Flags=a"s, "-Xshare:on"s,
        "-javaagent:a.jar"s, "--limit-modules=java.base"s, "-verbose:class"s, "-showversion"s,
        "@options"s, "--add-opens"s, "\0SECRET\0"s, "-D\0SECRET\0"s, ""s}) {
    CHECK_MESSAGE(fast_paths_for({"-Xshare:auto", option}) == FastPaths::none, option);
  }
  CHECK(fast_paths_for({"--add-opens", "@options"}) == FastPaths::none);
  CHECK(fast_paths_for(jvm_options({.main = "@options"}, {})) == FastPaths::none);
}

TEST_CASE("options in the JVM's variables count, and are split as it splits them") {
  for (const char* name : {"JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"}) {
    CHECK(allowed_by({{name, " -Da='b c'\t\"-Dd=it's e\" "}}) == FastPaths::archives);
    CHECK(allowed_by({{name, "-ea\n-D'java.security'.manager"}}) == FastPaths::none);
    CHECK(allowed_by({{name, "@options"}}) == FastPaths::none);
  }
}

TEST_CASE("a tool gets an archive only if all that its script passes on is known to be safe") {
  for (const auto& [own, read] : {std::pair{"MAVEN_OPTS", "MAVEN_OPTS"},
                                  {"MAVEN_OPTS", "MAVEN_DEBUG_OPTS"},
                                  {"MAVEN_OPTS", "JAVA_TOOL_OPTIONS"},
                                  {"GRADLE_OPTS", "GRADLE_OPTS"},
                                  {"GRADLE_OPTS", "JAVA_OPTS"},
                                  {"ANT_OPTS", "ANT_OPTS"}}) {
    const auto has_archive = [tool = ToolVersion{.options_variable = own},
                              variable = read](const char* options) {
      const std::string path = fs::path(jdk_tool("java")).parent_path().string();
      return archive_recipe("job", {tool}, {{"PATH", path}, {variable, options}}).has_value();
    };
    CHECK(has_archive("-Xmx1g -Dmaven.test.skip=true"));
    CHECK_FALSE(has_archive("-Xmx1g -Djava.security.manager"));
  }
}

TEST_CASE("names that aren't ASCII are respelled apart, and keep their extension") {
  CHECK(ascii_path("the tool/a%20.jar") == "the tool/a%20.jar");
  const std::string spelled = ascii_path("home/zoë/é.jar");
  CHECK(is_ascii(spelled));
  CHECK(spelled.starts_with("home/zo_~"));
  CHECK(spelled.ends_with(".jar"));
  CHECK(ascii_path(spelled) == spelled);
  CHECK(ascii_path("zoë") != ascii_path("zoé"));
  CHECK(ascii_path(std::string(250, 'a') + "\xff.jar").size() <= 255);
}

TEST_CASE("an agent whose home isn't ASCII is told that its JVM needs a locale") {
  const Jvm jvm{.version = 17};
  CHECK_THROWS_WITH(check_can_read(jvm, "/home/zoë", {}), doctest::Contains("LANG=C.UTF-8"));
  CHECK_THROWS(check_can_read(jvm, "/home/zoë", {{"LANG", "C.UTF-8"}, {"LC_ALL", "C"}}));
  CHECK_NOTHROW(check_can_read(jvm, "/home/zoë", {{"LANG", "C.UTF-8"}}));
  CHECK_NOTHROW(check_can_read(jvm, "/home/zoe", {}));
}

}  // namespace
}  // namespace drover::test
