// What passes between the cache, a keeper and a JVM. An input's first byte says which file it is.
#include <algorithm>

#include "actors/blobs/cached_blob.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/platform/hash.hpp"
#include "tests/fuzz/target.hpp"

namespace drover::fuzz {
namespace {

using layout::Record;

void feed_requests(std::string_view input) {
  static const std::vector<ClassPathFile> files{{"empty.jar", Digest{sha256("empty")}, 0},
                                                {"small.jar", Digest{sha256("small")}, 1000},
                                                {"huge.jar", Digest{sha256("huge")}, UINT64_MAX}};
  for (const auto& [digest, range] : parse_requests(input, files)) {
    const auto file = std::ranges::find(files, digest, &ClassPathFile::digest);
    require(file != files.end(), "a request is for one of the step's jars");
    require(!range || (range->begin < range->end && range->end <= file->size),
            "a request lies in its jar");
  }
}

void feed_trace(std::string_view input) {
  require(parse_trace(input).size() == input.size() / Record::size, "each whole record counts");
  std::string written;
  for (const Record& record : Record::decode_all(input)) {
    written += record.encode();
  }
  require(input.starts_with(written), "a record is written as it was read");
}

void feed_class_list(std::string_view input) {
  const std::vector<std::string> lines = parse_class_list(input);
  std::string kept;
  for (const std::string& line : lines) {
    kept.append(line).push_back('\n');
  }
  require(parse_class_list(kept) == lines, "a list that was kept reads the same");
}

void feed_journal(std::string_view input) {
  file_with("123456789 and the rest of a jar", layout::data);
  file_with(input, layout::journal);
  const auto [jar, present] = CachedBlob::load(scratch());
  for (const ByteRange& range : present.ranges()) {
    require(range.end <= jar.size(), "what has arrived lies in the jar");
  }
  RangeSet trusted;
  for (const Record& record : Record::decode_all(read_file(scratch() / layout::journal))) {
    trusted.add({record.offset, record.offset + record.length});
  }
  require(trusted.ranges() == present.ranges(), "a JVM reads the journal as the cache does");
}

void feed_launch(std::string_view input) {
  const JavaLaunch launch = parse_java_launch(input);
  require(!launch.command.empty(), "a launch has a program");
  require(parse_java_launch(write_java_launch(launch)) == launch, "a launch reads as written");
}

void feed_launcher(std::string_view input) {
  const std::string_view content = input.substr(input.empty() ? 0 : 1);
  switch (input.empty() ? 'l' : input.front()) {
    case 'r':
      return feed_requests(content);
    case 't':
      return feed_trace(content);
    case 'c':
      return feed_class_list(content);
    case 'j':
      return feed_journal(content);
    default:
      return feed_launch(content);
  }
}

}  // namespace

std::vector<Target> launcher_targets() {
  constexpr std::uint32_t crc_of_digits = 0xCBF43926;
  const JavaLaunch launch{{"java", "-cp", "a.jar", "Main"}, "step", {{"a.jar", "jars/a", 1}}};
  return {{"launcher",
           feed_launcher,
           {"r" + Record{990, 30, 1}.encode() + Record{.tag = 2}.encode(),
            "t" + Record{.offset = 40, .tag = 1}.encode(),
            "c# A remark\njava.lang.Object id: 0\n@lambda-proxy a/B run\nc/D id: 2 super: 0\ncut",
            "j" + Record{0, 9, crc_of_digits}.encode() + Record{9, 4, 0}.encode(),
            "l" + write_java_launch(launch)}}};
}

}  // namespace drover::fuzz
