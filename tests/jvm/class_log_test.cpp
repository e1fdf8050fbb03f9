#include "actors/jvm/class_log.hpp"

#include <doctest/doctest.h>
#include <fmt/core.h>

#include "messages/ids.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

std::string loaded(const char* name, const char* source, const char* addresses,
                   const char* loader = "for instance a 'Realm'") {
  return fmt::format("{} source: {}\n klass: {} loader: [loader data: 0x9 {}]\n", name, source,
                     addresses, loader);
}

TEST_CASE("a class is listed only if its jar will last and its very supertypes are listed") {
  ClassLog log(
      [](std::string_view jar) { return jar == "/gone.jar" ? "" : "/kept" + std::string(jar); });
  const std::string object =
      loaded("java.lang.Object", "shared objects file", "0x1 super: 0x0", "of 'bootstrap'");
  log.add(
      object + loaded("a.Face", "file:/a.jar", "0x2 super: 0x1") +
      loaded("a.Face", "file:/b.jar", "0x3 super: 0x1") +
      loaded("a.First", "file:/a.jar", "0x4 super: 0x1 interfaces: 0x2") +
      loaded("a.Second", "file:/b.jar", "0x5 super: 0x1 interfaces: 0x3") +
      loaded("a.Gone", "file:/gone.jar", "0x6 super: 0x1") +
      loaded("a.Orphan", "file:/a.jar", "0x7 super: 0x6") +
      loaded("a.First$$Lambda/0x8", "a.First", "0x8 super: 0x1") +
      loaded("Main", "file:/a.jar", "0x9 super: 0x1", "a 'jdk/internal/loader/ClassLoaders$App'") +
      "a.Mixed source: file:/a.jar\n" + loaded("a.Up", "file:/a.jar", "0xa super: 0x1"));
  log.add(object + loaded("a.Later", "file:/a.jar", "0x2 super: 0x1") + "a.Cut source: file:/a");
  CHECK(log.lines() == std::vector<std::string>{
                           "java/lang/Object id: 0", "a/Face id: 1 super: 0 source: /kept/a.jar",
                           "a/First id: 2 super: 0 interfaces: 1 source: /kept/a.jar",
                           "a/Later id: 3 super: 0 source: /kept/a.jar"});
}

TEST_CASE("a build's classes are read from 16 logs, and from 32 MiB of each") {
  const Scratch scratch;
  const auto jdk_class = [](const std::string& name) {
    return loaded(name.c_str(), "shared objects file", "0x1 super: 0x0", "of 'bootstrap'");
  };
  const auto listed = [&] {
    return read_class_logs(scratch.path(), [](std::string_view) { return ""; });
  };
  const std::string last = jdk_class("Last");
  const std::string filler(32 * mebibyte - last.size(), '\n');
  replace_file(scratch / "1.log", filler + last + jdk_class("Beyond"));
  CHECK(listed() == std::vector<std::string>{"Last id: 0"});
  for (int number = 1; number <= 17; ++number) {
    replace_file(scratch / fmt::format("{}.log", number), jdk_class(fmt::format("C{}", number)));
  }
  CHECK(listed().size() == 16);
}

}  // namespace
}  // namespace drover::test
