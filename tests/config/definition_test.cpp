#include "config/jobs/job_file.hpp"
#include "config/limits.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

ClassPath good_class_path() {
  return {.entries = {"lib/tool.jar", "classes"},
          .files = {{"lib/tool-1.jar", Digest{{1}}, 10}, {"classes", Digest{{2}}, 20, true}},
          .links = {{"lib/tool.jar", "lib/tool-1.jar"}}};
}

Job java_job(const ClassPath& class_path) {
  return {{.steps = {{JavaStep{.patterns = {"*.jar"}, .class_path = class_path, .main = "A"}}}},
          "job"};
}

std::string fault_in_class_path(const ClassPath& class_path) {
  return refusal([&] { parse_definition(write_definition(java_job(class_path))); });
}

std::string fault_with_file(const std::string& path) {
  ClassPath class_path = good_class_path();
  class_path.files.push_back({path, Digest{{3}}, 30});
  return fault_in_class_path(class_path);
}

TEST_CASE("the first format keeps its bytes, because stores hold it and digests name it") {
  const std::string stored =
      R"({"clean":false,"env":{},"finally":[],"format":1,"keep":{"builds":200},"labels":"",)"
      R"("leave_running":false,"log":{"limit":"1GiB"},"name":"job","parameters":{},"priority":0,)"
      R"("retry":{"lost":0},"secrets":[],"steps":[{"java":{"args":[],"classpath":["*.jar"],"home":"",)"
      R"("main":"A","options":[],"resolved":{"entries":["b"],"files":[{"folder":true,"path":"a",)"
      R"("sha256":")" +
      std::string(64, '0') +
      R"(","size":1}],"links":[{"path":"b","target":"a"}]},"stream":true}}]})";
  const Job job = java_job({{"b"}, {{"a", {}, 1, true}}, {{"b", "a"}}});
  CHECK(write_definition(job) == stored);
  CHECK(parse_definition(stored) == job);
}

TEST_CASE("two spellings of a job have one definition") {
  const auto define = [](const char* text) {
    return write_definition(parse_job_file(text, "job.json"));
  };
  CHECK(define(R"({"timeout": "1h", "env": {"A": 1, "B": 2}, "steps": [{"sh": ["a", "b"]}]})") ==
        define(R"({"steps": [{"sh": "a\nb"}], "env": {"B": "2", "A": "1"}, "timeout": "60m",
                   "clean": false})"));
}

TEST_CASE("a definition in another format is refused for that reason") {
  CHECK(refusal([] { parse_definition(R"({"format": 2, "novelty": 1})"); }) ==
        Mentions{"this drover reads only 1"});
  CHECK(refusal([] { parse_definition(R"({"steps": [{"sh": "true"}]})"); }) ==
        Mentions{R"("format" is missing)"});
}

TEST_CASE("a definition obeys the rules for files") {
  Job job = java_job(good_class_path());
  job.name = "../job";
  CHECK(refusal([&] { parse_definition(write_definition(job)); }) == Mentions{"valid job name"});
  CHECK(refusal([] { parse_definition(R"({"format": 1, "steps": [{"sh": "true"}]})"); }) ==
        Mentions{R"("name" is missing)"});
}

TEST_CASE("no path of a class path leaves its folder") {
  for (const char* path : {"/etc/a", "../a", "a/../../b", "a/..", "./a", ".", "a//b", "a/", ""}) {
    CHECK(fault_with_file(path) == Mentions{"must be relative"});
  }
  CHECK(fault_with_file({"a\0b", 3}) == Mentions{"NUL"});
  CHECK(fault_with_file(std::string(256, 'a')) == Mentions{"longer than 255"});
  CHECK(fault_with_file("..a/b../é .jar") == "accepted");

  ClassPath class_path = good_class_path();
  class_path.links.push_back({"../link", "classes"});
  CHECK(fault_in_class_path(class_path) == Mentions{"must be relative"});
}

TEST_CASE("no path of a class path is taken twice, or lies below a jar") {
  CHECK(fault_with_file("classes") == Mentions{"twice"});
  CHECK(fault_with_file("lib/tool.jar") == Mentions{"twice"});
  CHECK(fault_with_file("classes/deep/a.jar") == "accepted");
  CHECK(fault_with_file("lib/tool.jar/a.jar") == Mentions{R"(lies below "lib/tool.jar")"});
  CHECK(fault_with_file("lib") == Mentions{R"(lies below "lib")"});
  CHECK(fault_with_file("classes.jar") == "accepted");
}

TEST_CASE("entries and links refer to listed files") {
  ClassPath class_path = good_class_path();
  std::string message;
  SUBCASE("an unknown entry") {
    class_path.entries.emplace_back("other.jar");
    message = "is not one of its files or links";
  }
  SUBCASE("a link to a link") {
    class_path.links.push_back({"again.jar", "lib/tool.jar"});
    message = "which is not one of its files";
  }
  SUBCASE("an entry that Java would split") {
    class_path.links.push_back({"a:b", "classes"});
    class_path.entries.emplace_back("a:b");
    message = "split";
  }
  SUBCASE("one digest with two sizes") {
    class_path.files.push_back({"copy.jar", Digest{{1}}, 11});
    message = "not its size";
  }
  SUBCASE("nothing resolved") {
    class_path = {};
    message = "no entries";
  }
  CHECK(fault_in_class_path(class_path) == Mentions{message});
}

TEST_CASE("the largest class path fits a definition") {
  ClassPath class_path;
  for (std::size_t index = 0; index < limits::class_path_files; ++index) {
    const std::string path = std::string(100, 'a') + std::to_string(index);
    class_path.entries.push_back(path);
    class_path.files.push_back({path, {}, 1});
  }
  CHECK(fault_in_class_path(class_path) == "accepted");
  class_path.files.push_back({"more", {}, 1});
  CHECK(fault_in_class_path(class_path) == Mentions{"the limit is 10000"});
}

TEST_CASE("a job that no definition can hold is refused in words") {
  const auto fault_in_script = [](const std::string& script) {
    return refusal([&] { write_definition(test::shell_job("job", script)); });
  };
  CHECK(fault_in_script(std::string(limits::definition_bytes, 'a')) == Mentions{"limit is 4 MiB"});
  CHECK(fault_in_script("\xff") == Mentions{"not UTF-8"});
  CHECK(refusal([] { parse_definition(std::string(limits::definition_bytes + 1, ' ')); }) ==
        Mentions{"limit of 4 MiB"});
}

}  // namespace
}  // namespace drover::test
