#include "actors/blobs/tool_listing.hpp"

#include <doctest/doctest.h>

#include "config/limits.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

constexpr auto file = ToolEntry::Kind::file;
constexpr auto folder = ToolEntry::Kind::folder;

ToolEntry link_to(const std::string& path, const std::string& target) {
  return {.kind = ToolEntry::Kind::link, .path = path, .target = target};
}

std::string fault_in(const ToolListing& listing) {
  return refusal([&] { parse_listing(write_listing(listing)); });
}

TEST_CASE("a listing survives its text, and no part of it reads as something else") {
  const ToolListing listing{
      {folder, "bin", 0755}, {file, "bin/a b\n\xff", 0644, 3, {{1}}}, link_to("up", "")};
  const std::string text = write_listing(listing);
  CHECK(parse_listing(text) == listing);
  for (std::size_t size = 0; size < text.size(); ++size) {
    if (const auto part = result_of([&] { return parse_listing(text.substr(0, size)); })) {
      REQUIRE(std::equal(part.value().begin(), part.value().end(), listing.begin()));
    }
  }
}

TEST_CASE("a listing that would write outside its folder, or twice, is refused") {
  for (const char* path : {"", "/a", "..", "a/../b", "a/", "none/b", "file/b", "link/b", "file"}) {
    CHECK_MESSAGE(fault_in({{folder, "a"}, {file, "file"}, link_to("link", "a"), {file, path}}) ==
                      Mentions{"repeated or astray"},
                  path);
  }
  CHECK(fault_in({link_to("a", "../b")}) == Mentions{"leads nowhere"});
  CHECK(fault_in({{file, "a", 04755}}) == Mentions{"wrong number"});
  CHECK(fault_in(ToolListing(limits::tool_entries + 1, {folder, "a"})) == Mentions{"too many"});
}

TEST_CASE("a tool is known by its programs, wherever their links lead") {
  const auto described = [](const ToolListing& listing) {
    return describe_tool("t", write_listing(listing)).current;
  };
  const ToolVersion both = described({{folder, "bin"},
                                      {file, "bin/java"},
                                      {folder, "opt"},
                                      {folder, "opt/bin"},
                                      {file, "opt/bin/mvn"},
                                      link_to("bin/mvn", "opt/bin/mvn")});
  CHECK(both.homes == Variables{{"JAVA_HOME", ""}, {"MAVEN_HOME", "opt"}});
  CHECK(both.options_variable == "MAVEN_OPTS");
  CHECK(described({{file, "tool.jar"}}).options_variable == "JAVA_OPTS");
  CHECK(described({{folder, "bin"}, {file, "bin/node"}}).options_variable.empty());
}

}  // namespace
}  // namespace drover::test
