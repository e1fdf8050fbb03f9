// What drover stores, and may find damaged.
#include "actors/master/backup/backup_file.hpp"
#include "actors/node/errands/bundle.hpp"
#include "actors/platform/hash.hpp"
#include "actors/prefetch/jvm/profile_store.hpp"
#include "actors/streams/artifacts/archive.hpp"
#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/spool/spool_format.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "actors/streams/writer/log_index.hpp"
#include "messages/result.hpp"
#include "tests/fuzz/target.hpp"

namespace drover::fuzz {
namespace {

std::string sum_of(std::string_view bytes) {
  const Sha256::Sum sum = sha256(bytes);
  return {sum.begin(), sum.end()};
}

/// No fuzzer guesses a SHA-256, so each cut becomes the sum of all since the start of the last one.
std::string with_sums(std::string_view input) {
  std::string sealed;
  for (std::size_t last = 0, at = 0; (at = input.find(cut)) != input.npos;) {
    sealed += input.substr(0, at);
    sealed += sum_of(sealed.substr(std::exchange(last, sealed.size())));
    input.remove_prefix(at + cut.size());
  }
  return sealed.append(input);
}

std::string two_marks() {
  return encode_mark({ByteOffset{0}, Duration(1)}) + encode_mark({ByteOffset{4}, Duration(900)});
}

std::string read_spool(const std::string& segment) {
  file_with(segment, "0.bytes");
  SpoolReader reader(scratch());
  std::string log;
  while (const auto chunk =
             reader.perform({.read_from = ByteOffset{log.size()}, .read_limit = 256}).chunk) {
    for (const TimeMark& mark : chunk->marks) {
      require(mark.offset >= chunk->offset && mark.offset < chunk->offset + chunk->bytes.size(),
              "a mark lies in its chunk");
    }
    log += chunk->bytes;
  }
  return log;
}

/// The input is a segment's bytes, a cut, and its times. It is read as of this boot, as of another,
/// and as if it held its own header.
void feed_spool(std::string_view input) {
  const auto [bytes, times] = halves(input);
  file_with(times, "0.times");
  require(read_spool(spool::header(real_disk().boot()) + bytes) == bytes,
          "a spool gives its bytes");
  require(bytes.starts_with(read_spool(spool::header("another") + bytes)),
          "a spool gives a prefix after a power cut");
  require(bytes.starts_with(spool::format) || !result_of([&] { return read_spool(bytes); }) ||
              read_spool(bytes).empty(),
          "an unknown format gives nothing");
}

void feed_log_index(std::string_view input) {
  const fs::path file = file_with(input);
  LogIndex(real_disk(), file).add({{ByteOffset{100}, Duration(1000)}});
  auto marks = LogIndex::read_marks(real_disk(), file);
  require(marks.has_value(), "an index is readable once it has been opened");
  std::optional<TimeMark> last;
  while (const auto mark = marks->next_before(ByteOffset{UINT64_MAX})) {
    require(!last || (last->offset < mark->offset && last->elapsed <= mark->elapsed),
            "marks are in order");
    last = mark;
  }
}

void feed_profile(std::string_view input) {
  file_with(with_sums(input), Digest{sha256("Main")}.hex());
  ProfileStore store(scratch());
  store.learn("Main", {7});
  require(store.find("Main").at(0) == 7, "the latest run comes first");
}

/// The input is an archive, a cut, and what its table of contents decays to.
void feed_artifacts(std::string_view input) {
  const auto [bytes, contents] = halves(input);
  const fs::path file = file_with(bytes);
  verify_archive(file);
  const Archive archive(file);
  for (std::uint64_t index = 0; index < archive.count(); ++index) {
    const Artifact artifact = archive.at(index);
    require(archive.find(artifact.path).has_value(), "an artifact is found by its path");
    require(archive.read(artifact, 0).size() == std::min(artifact.size, archive::block_size),
            "an artifact can be read");
  }
  file_with(contents, contents_beside(file).filename());
  const Archive decayed(file);
  for (std::uint64_t index = 0; index < decayed.count(); ++index) {
    decayed.read(decayed.at(index), 0);
  }
}

void feed_backup(std::string_view input) {
  const fs::path home = scratch() / "home";
  remove_tree(home);
  fs::create_directory(home);
  try {
    BackupReader(file_with(with_sums(input))).unpack(home);
  } catch (const std::system_error& failure) {
    // The file system is the one to refuse two paths that clash, or a name that is too long.
    require(failure.code() == std::errc::file_exists ||
                failure.code() == std::errc::not_a_directory ||
                failure.code() == std::errc::filename_too_long,
            failure.what());
  }
}

void feed_bundle(std::string_view input) {
  for (const BundleFile& file : BundleManifest::parse(std::string(input)).files) {
    require(file.name.find('/') == std::string::npos && !file.name.starts_with('.'),
            "a bundle's file stays in its folder");
  }
}

std::string archived(const std::string& path, const std::string& content) {
  return archive::opening_of({.path = path, .size = content.size()}) + content + sum_of(content);
}

std::string backed_up(const std::string& path, const std::string& content) {
  return encode_number(path.size()) + encode_number(content.size()) + path + "<cut>" + content +
         (path.empty() ? "" : "<cut>");
}

}  // namespace

std::vector<Target> storage_targets() {
  return {
      {"spool", feed_spool, {"one\ntwo\n<cut>" + two_marks()}},
      {"log-index", feed_log_index, {"DRVINDX1" + encode_number(8) + two_marks()}},
      {"profile", feed_profile, {"drover profile 1\n" + encode_number(9) + "\x01<cut>"}},
      {"artifacts",
       feed_artifacts,
       {"DRVARTF1" + archived("a/b", "one") + archived("c", "") + "<cut>DRVCNTS1" +
        encode_number(8)}},
      {"backup",
       feed_backup,
       {"drover backup 1\n" + encode_number(1) + "<cut>" + backed_up("a/b", "one") +
        backed_up("a/c", "") + backed_up("", "")}},
      {"bundle", feed_bundle, {BundleManifest{"x86_64", "1.0", {{"drover", 5, {}}}}.text()}},
  };
}

}  // namespace drover::fuzz
