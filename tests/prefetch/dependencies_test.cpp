// What a build is sent from its mirrors.
#include <doctest/doctest.h>
#include <fmt/format.h>

#include "tests/prefetch/prefetching.hpp"

namespace drover::test {
namespace {

using Paths = std::set<std::string>;

std::string path_of(const std::string& name, const char* ending = "pom",
                    const char* version = "1") {
  return fmt::format("g/{0}/{1}/{0}-{1}.{2}", name, version, ending);
}

std::string named(const std::string& name, const std::string& version = "1") {
  return fmt::format("<groupId>g</groupId><artifactId>{}</artifactId><version>{}</version>", name,
                     version);
}

std::string needs(const std::vector<std::string>& dependencies) {
  return fmt::format("<dependencies><dependency>{}</dependency></dependencies>",
                     fmt::join(dependencies, "</dependency><dependency>"));
}

std::string manages(const std::vector<std::string>& dependencies) {
  return "<dependencyManagement>" + needs(dependencies) + "</dependencyManagement>";
}

struct Resolving : Prefetching {
  Resolving() { prefetcher.receive(CacheHolds{}); }

  void publish(const std::string& name, const std::string& body = "", const char* version = "1") {
    files["central:" + path_of(name, "pom", version)] =
        "<project>" + named(name, version) + body + "</project>";
    files["central:" + path_of(name, "jar", version)] = name + version;
  }

  void grant(const std::vector<std::string>& mirrors = {"central"}) {
    prefetcher.revoke(build);
    build = AttemptId{to_number(build) + 1};
    prefetcher.grant({.attempt = build, .mirrors = mirrors, .job = "job"});
    announced.clear();
    settle();
  }

  /// What is announced as a result.
  Paths want(const std::string& path) {
    announced.clear();
    prefetcher.receive(WantFile{build, path});
    settle();
    Paths paths;
    for (const MirrorFile& file : announced) {
      paths.insert(file.exists ? file.path : "no " + file.path + file.failure);
    }
    return paths;
  }

  AttemptId build{};
};

TEST_CASE_FIXTURE(Resolving, "a POM brings its parents, imports, dependencies and their jars") {
  const std::string pom = "<packaging>pom</packaging>";
  publish("root", "<parent>" + named("parent") + "</parent>" +
                      needs({named("direct", "${project.version}") + "<exclusions><exclusion>" +
                                 named("excluded") + "</exclusion></exclusions>",
                             named("managed", ""), named("tests") + "<scope>test</scope>",
                             named("optional") + "<optional>true</optional>",
                             named("ranged", "[1,)"), named("snapshot", "1-SNAPSHOT")}));
  publish("parent", pom + "<properties><bom> 1 </bom></properties>" +
                        manages({named("bom", "${bom}") + "<scope>import</scope>"}));
  publish("bom", pom + manages({named("managed"), named("deep", "2")}));
  publish("direct", "<name>S&oslash;ren</name>" + needs({named("deep"), named("excluded")}));
  for (const char* name : {"managed", "tests", "optional", "excluded", "deep"}) {
    publish(name);
  }
  publish("deep", "", "2");
  grant();
  CHECK(want(path_of("root")) == Paths{path_of("root"), path_of("root", "jar"), path_of("parent"),
                                       path_of("bom"), path_of("direct"), path_of("direct", "jar"),
                                       path_of("managed"), path_of("managed", "jar"),
                                       path_of("deep", "pom", "2"), path_of("deep", "jar", "2")});
}

TEST_CASE_FIXTURE(Resolving, "POMs that go in circles, lead outside or are no XML end the hints") {
  const std::string import = "<scope>import</scope>";
  publish("a", "<parent>" + named("b") + "</parent><properties><x>${x}${x}</x></properties>" +
                   manages({named("a") + import, named("b") + import}) +
                   needs({named("a"), named("x", "${x}"), named("..", ".."), named("junk")}));
  publish("b", "<parent>" + named("a") + "</parent>");
  files["central:" + path_of("junk")] = "<project><dependencies>";
  grant();
  CHECK(want(path_of("a")).contains(path_of("b")));
  CHECK(std::ranges::none_of(asked, [](const auto& path) { return path.find("..") != path.npos; }));
  CHECK(asked.size() < 10);
}

TEST_CASE_FIXTURE(Resolving, "a job's next build is pushed what the last one used, in its order") {
  files = {{"own:b/b", "1"}, {"central:a/a", "2"}, {"central:a/maven-metadata.xml", "3"}};
  grant({"own", "central"});
  const std::vector<std::string> used{"b/b", "a/maven-metadata.xml", "a/a", "never/asked"};
  std::ranges::for_each(used.begin(), used.end() - 1, [&](const auto& path) { want(path); });
  prefetcher.receive(FilesUsed{build, used});
  prefetcher.revoke(build);
  settle();
  asked.clear();
  grant({"own", "central"});
  CHECK(asked == std::vector<std::string>{"own:b/b", "central:a/a"});
  CHECK(announced.size() == 2);
}

TEST_CASE_FIXTURE(Resolving,
                  "a request goes past a mirror that fails, and names it if none helps") {
  files = {{"central:a/a", "2"}};
  failing = {"own"};
  grant({"own", "central"});
  CHECK(want("a/a") == Paths{"a/a"});
  CHECK(want("b/b") == Paths{"no b/bmirror own is down"});
}

TEST_CASE_FIXTURE(Resolving, "an agent gets nothing of a mirror without a build that has it") {
  files = {{"central:a/a", "secret"}};
  const Digest digest = upload("secret");
  grant({});
  CHECK(want("a/a") == Paths{"no a/a"});
  prefetcher.receive(WantBlob{digest});
  grant();
  prefetcher.revoke(build);
  CHECK(want("a/a").empty());
  CHECK(asked.empty());
  CHECK(batches.empty());
}

}  // namespace
}  // namespace drover::test
