// From a workspace into an archive, and out of it again.
#include <sys/stat.h>

#include <map>
#include <random>

#include "actors/platform/hash.hpp"
#include "actors/streams/artifacts/archive.hpp"
#include "actors/streams/artifacts/folder_beneath.hpp"
#include "actors/streams/artifacts/packer.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

using Files = std::map<std::string, std::string>;

struct Workspace {
  std::string pack(const std::vector<std::string>& globs) {
    std::string packed;
    said.clear();
    pack_artifacts(root, globs,
                   {.write =
                        [&](std::string_view bytes) {
                          packed += bytes;
                          after_write();
                        },
                    .breathe = [] {},
                    .say = [&](const std::string& line) { said += line + "\n"; }});
    return packed;
  }

  Files unpack(const std::string& packed) const {
    const fs::path file = scratch.write("1.artifacts", packed);
    verify_archive(file);
    const Archive archive(file);
    Files files;
    for (std::uint64_t index = 0; index < archive.count(); ++index) {
      const Artifact artifact = archive.find(archive.at(index).path).value();
      for (std::string& bytes = files[artifact.path]; bytes.size() < artifact.size;) {
        bytes += archive.read(artifact, bytes.size());
      }
    }
    return files;
  }

  std::string matches(const std::string& glob) {
    std::string paths;
    const std::string packed = pack({glob});
    for (const auto& [path, bytes] : packed.empty() ? Files{} : unpack(packed)) {
      paths += (paths.empty() ? "" : " ") + path;
    }
    return paths;
  }

  Scratch scratch;
  const fs::path root = scratch.write("w/a.jar", "a").parent_path();
  std::string said;
  std::function<void()> after_write = [] {};
};

TEST_CASE_FIXTURE(Workspace, "artifact globs match by segment, and at any depth with two stars") {
  for (const std::string path : {".b.jar", "t/c.jar", "t/u/d.jar", "t/u/[e].txt", ".git/f.jar"}) {
    scratch.write("w/" + path, "");
  }
  CHECK(matches("*.jar") == ".b.jar a.jar");
  CHECK(matches("./t/*") == "t/c.jar");
  CHECK(matches("**/*.jar") == ".b.jar a.jar t/c.jar t/u/d.jar");
  CHECK(matches("**/**/u/**/?.jar") == "t/u/d.jar");
  CHECK(matches("t/u/[e].txt") == "t/u/[e].txt");
  CHECK(matches(".git/*") == ".git/f.jar");
  for (const std::string folder : {"t/u", "t/u/", "t/u/**", "*/u"}) {
    CHECK(matches(folder) == "t/u/[e].txt t/u/d.jar");
  }
  CHECK(matches("*.war").empty());
  CHECK(said == Mentions{R"(No file matches the artifact glob "*.war")"});
}

TEST_CASE_FIXTURE(Workspace, "artifacts are regular files inside the workspace") {
  scratch.write("outside/private", "private");
  scratch.write("w/t/b", "b");
  fs::create_symlink("../outside/private", root / "file-out");
  fs::create_symlink(scratch / "outside", root / "folder-out");
  fs::create_symlink(root / "a.jar", root / "file-in");
  fs::create_symlink("t", root / "folder-in");
  fs::create_symlink("..", root / "t/loop");
  fs::create_symlink("nowhere", root / "dangling");
  REQUIRE(::mkfifo((root / "pipe").c_str(), 0600) == 0);
  CHECK(unpack(pack({"**", "folder-*/*"})) ==
        Files{{"a.jar", "a"}, {"file-in", "a"}, {"folder-in/b", "b"}, {"t/b", "b"}});
  for (const std::string path : {"file-out", "folder-out", "dangling", "pipe"}) {
    CHECK(said == Mentions{"Left \"" + path + "\" out"});
  }
  const auto enter = [&](const std::string& path) {
    return refusal([&] { FolderBeneath(root).parent_of(path, FolderBeneath::Missing::create); });
  };
  CHECK(enter("folder-out/private") == Mentions{"is a link"});
  CHECK(enter("../outside/private") == Mentions{"doesn't stay"});
}

TEST_CASE_FIXTURE(Workspace, "an artifact that changes while it is read spoils no other") {
  const std::string large(3 * archive::block_size, 'x');
  const fs::path file = scratch.write("w/0", large);
  SUBCASE("it shrinks") {
    after_write = [&] { fs::resize_file(file, 1); };
    CHECK(unpack(pack({"*"})) == Files{{"a.jar", "a"}});
    CHECK(said == Mentions{"it shrank"});
  }
  SUBCASE("it grows") {
    after_write = [&] { File(file, O_WRONLY | O_APPEND).write("more"); };
    CHECK(unpack(pack({"*"})) == Files{{"0", large}, {"a.jar", "a"}});
    CHECK(said == Mentions{"changed while it was read"});
  }
}

TEST_CASE_FIXTURE(Workspace, "artifacts of any name and size come out as they went in") {
  std::minstd_rand random(8);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  Files files{{"a.jar", "a"}};
  for (int count = 0; count < 40; ++count) {
    std::string name = std::to_string(count % 3) + "/f";
    for (auto length = random() % 9; length > 0; --length) {
      const auto byte = static_cast<char>(1 + random() % 255);
      name += byte == '/' ? '\n' : byte;
    }
    const std::size_t size = random() % 3 * archive::block_size + random() % 2;
    scratch.write("w/" + name, files[name] = std::string(size, static_cast<char>(count)));
  }
  CHECK((unpack(pack({"**"})) == files));
}

TEST_CASE_FIXTURE(Workspace, "the master refuses an artifact archive that is unsound") {
  const auto entry = [](const std::string& path, const std::string& bytes = "x") {
    const Sha256::Sum sum = sha256("x");
    return archive::opening_of({path, 1}) + bytes + std::string(sum.begin(), sum.end());
  };
  const auto fault_in = [&](const std::string& entries) {
    return refusal([&] { unpack(std::string(archive::format) + entries); });
  };
  CHECK(fault_in(entry("a") + entry("b/c")) == "accepted");
  for (const std::string path : {"", "/a", "../a", "a/../../b", "a/", "a//b", "./a"}) {
    CHECK(fault_in(entry(path)) == Mentions{"is not allowed"});
  }
  CHECK(fault_in(entry("a") + entry("a")) == Mentions{"is not allowed"});
  CHECK(fault_in(entry("a", "y")) == Mentions{"SHA-256"});
  CHECK(fault_in(archive::opening_of({"a", UINT64_MAX})) == Mentions{"longer than"});
  for (std::size_t size = 1; size < entry("a").size(); ++size) {
    CHECK(fault_in(entry("a").substr(0, size)) == Mentions{"cut short"});
  }
}

}  // namespace
}  // namespace drover::test
