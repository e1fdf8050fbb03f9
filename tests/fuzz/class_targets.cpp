// What the master and agents read of users' jars, tools and POMs.
#include "actors/blobs/tool_listing.hpp"
#include "actors/jars/manifest.hpp"
#include "actors/jars/zip_index.hpp"
#include "actors/jvm/class_log.hpp"
#include "actors/prefetch/jvm/references.hpp"
#include "actors/prefetch/maven/pom.hpp"
#include "actors/prefetch/maven/pom_hints.hpp"
#include "tests/fuzz/target.hpp"

namespace drover::fuzz {
namespace {

void feed_class_file(std::string_view input) {
  references_of_class(input);
  references_of_text(input);
}

void feed_jar(std::string_view input) {
  const File jar(file_with(input), O_RDONLY);
  const ZipIndex index = read_zip_index(jar);
  require(index.directory_begin <= input.size(), "the directory lies in the jar");
  for (const ZipEntry& entry : index.entries) {
    require(entry.extent.begin <= entry.extent.end && entry.extent.end <= index.directory_begin,
            "an entry lies before the directory");
    const auto content = read_zip_entry(jar, entry.extent, mebibyte);
    require(!content || content->size() <= mebibyte, "an entry keeps to its limit");
  }
  read_manifest(jar);
}

void feed_manifest(std::string_view input) {
  const std::string jar = "opt/tool/lib/tool.jar";
  const Manifest manifest{.text = std::string(input)};
  const std::vector<std::string> urls = manifest.class_path();
  if (!urls.empty()) {
    require(Manifest{.text = manifest.with_class_path(urls)}.class_path() == urls,
            "a rewritten Class-Path reads the same");
  }
  for (const std::string& url : urls) {
    if (const auto target = follow_manifest_url(jar, url)) {
      require(("/" + target->path + "/").find("/../") == std::string::npos,
              "a URL can't lead out of a view");
      const auto again = follow_manifest_url(jar, relative_manifest_url(jar, *target));
      require(again && again->path == target->path, "a relative URL leads to the same place");
    }
  }
}

void feed_listing(std::string_view input) {
  const ToolListing listing = parse_listing(input);
  require(parse_listing(write_listing(listing)) == listing, "a listing reads the same again");
  describe_tool("tool", input);
}

/// The POM stands for its own parent and dependencies too.
void feed_pom(std::string_view input) {
  const std::optional<Pom> pom = parse_pom(input);
  PomHints hints;
  PomHints::Paths paths = hints.follow("a/b/1/b-1.pom");
  for (std::size_t index = 0; index < std::min<std::size_t>(paths.size(), 20); ++index) {
    if (paths[index].ends_with(".pom")) {
      std::ranges::copy(hints.take(paths[index], pom), std::back_inserter(paths));
    }
  }
}

void feed_class_log(std::string_view input) {
  ClassLog([](std::string_view jar) { return std::string(jar); }).add(input);
}

}  // namespace

std::vector<Target> class_targets() {
  return {
      {"class-file", feed_class_file, {}},
      {"jar", feed_jar, {}},
      {"tool-listing",
       feed_listing,
       {write_listing({{ToolEntry::Kind::folder, "bin"}, {.path = "bin/mvn"}})}},
      {"pom",
       feed_pom,
       {"<project><dependencies><dependency><exclusions><exclusion><groupId>a</groupId>"
        "</exclusion></exclusions></dependency></dependencies></project>",
        "<project><parent><groupId>a</groupId><artifactId>p</artifactId><version>1</version></"
        "parent>"
        "<properties><v>${project.version}</v></properties><dependencies><dependency><groupId>c</"
        "groupId>"
        "<artifactId>d</artifactId><version>${v}</version></dependency></dependencies></project>"}},
      {"class-log",
       feed_class_log,
       {"A source: file:/a\n klass: 0x1 super: 0x2 interfaces: 0x3\n"}},
      {"manifest",
       feed_manifest,
       {"Manifest-Version: 1.0\r\nClass-Path: a.jar ../b%20c.jar file:/usr/sh\r\n are/d/\r\n\r\n",
        "class-path: file://localhost/a.jar#b ./c:d.jar\n\nName: e\n"}},
  };
}

}  // namespace drover::fuzz
