#include <doctest/doctest.h>
#include <sys/stat.h>

#include <random>

#include "actors/platform/compression.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/file.hpp"
#include "actors/platform/hash.hpp"
#include "messages/ids.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::string_literals;
using test::Scratch;

std::string noise(std::size_t size) {
  std::minstd_rand random(1);
  std::string bytes(size, '\0');
  for (char& byte : bytes) {
    byte = static_cast<char>(random() % 16);
  }
  return bytes;
}

fs::perms mode_of(const fs::path& path) { return fs::status(path).permissions(); }

TEST_CASE_FIXTURE(Scratch, "a file is read and written by offset, and a read stops at its end") {
  const File file(path() / "a", O_RDWR | O_CREAT);
  file.write("hello");
  file.write_at(7, "world");
  file.sync();
  CHECK(file.read_at(3, 100) == "lo\0\0world"s);
  CHECK(file.read_at(100, 1).empty());
  file.resize(4);
  CHECK(file.size() == 4);
  CHECK(read_file(file.path()) == "hell");
}

TEST_CASE_FIXTURE(Scratch, "a failure names the path, and only a missing file counts as absent") {
  const fs::path missing = path() / "missing";
  CHECK_THROWS_WITH(read_file(missing),
                    ("cannot open " + missing.string() + ": No such file or directory").c_str());
  CHECK(!read_file_if_exists(missing));
  CHECK(read_file_if_exists(write("empty", "")) == "");
  CHECK_THROWS_AS(read_file_if_exists(path()), std::system_error);
  CHECK_THROWS_AS(File("/dev/full", O_WRONLY).write("x"), std::system_error);
}

TEST_CASE_FIXTURE(Scratch, "a descriptor has one owner, and closes with it") {
  int number = -1;
  {
    Fd first(::open(path().c_str(), O_RDONLY));
    number = first.get();
    const Fd second = std::move(first);
    first = Fd();
    CHECK(::fcntl(number, F_GETFD) != -1);
  }
  CHECK(::fcntl(number, F_GETFD) == -1);
}

TEST_CASE_FIXTURE(Scratch, "a lock excludes others until its file is closed") {
  const File second(write("lock", ""), O_RDWR);
  {
    const File first(second.path(), O_RDWR);
    CHECK(first.try_lock());
    CHECK(!second.try_lock());
  }
  CHECK(second.try_lock());
}

TEST_CASE_FIXTURE(Scratch, "replacing a file leaves an open reader the old content") {
  const File reader(write("a", "old"), O_RDONLY);
  SUBCASE("quickly") { replace_file(reader.path(), "newer", 0600); }
  SUBCASE("durably") { replace_file_durably(reader.path(), "newer", 0600); }
  CHECK(reader.read_at(0, 9) == "old");
  CHECK(read_file(reader.path()) == "newer");
  CHECK(mode_of(reader.path()) == 0600);
  CHECK(std::distance(fs::directory_iterator(path()), {}) == 1);
}

TEST_CASE_FIXTURE(Scratch, "a draft that was left behind lends the new file nothing") {
  SUBCASE("not its mode") { fs::permissions(write("key.new", "stale"), fs::all_all); }
  SUBCASE("not its link") { fs::create_symlink(write("other", ""), path() / "key.new"); }
  replace_file(path() / "key", "secret", 0600);
  CHECK(mode_of(path() / "key") == 0600);
  CHECK(read_file_if_exists(path() / "other").value_or("").empty());
}

TEST_CASE_FIXTURE(Scratch, "a folder is made with its parents, and gets the mode that was asked") {
  SUBCASE("plainly") { create_folder_durably(path() / "a/b/c", 0700); }
  SUBCASE("with a trailing slash") { create_folder_durably(path() / "a/b/c/", 0700); }
  CHECK(mode_of(path() / "a/b/c") == 0700);
  CHECK_NOTHROW(create_folder_durably(path() / "a/b/c"));
  CHECK_THROWS(create_folder_durably(write("file", "")));
}

TEST_CASE_FIXTURE(Scratch, "removing a tree takes read-only folders, and follows no link") {
  const fs::path kept = write("outside/kept", "");
  write("tree/locked/deeper/file", "");
  fs::create_directory_symlink(kept.parent_path(), path() / "tree/locked/link");
  fs::permissions(path() / "tree/locked/deeper", fs::no_perms);
  fs::permissions(path() / "tree/locked", fs::owner_read | fs::owner_exe);
  remove_tree(path() / "tree");
  CHECK(!fs::exists(path() / "tree"));
  CHECK(fs::exists(kept));
  CHECK_NOTHROW(remove_tree(path() / "tree"));
}

TEST_CASE("SHA-256 gives the standard's example, whole or in parts") {
  CHECK(Digest{sha256("abc")}.hex() ==
        "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  CHECK(Sha256().add("a").add("").add("bc").finish() == sha256("abc"));
}

TEST_CASE_FIXTURE(Scratch, "a file hashes as its content does, at any size") {
  for (const std::size_t size : {0U, 1U, 65535U, 65536U, 65537U, 131072U}) {
    CHECK(sha256_of(File(write("a", noise(size)), O_RDONLY)) == sha256(noise(size)));
  }
}

TEST_CASE("random digits are hexadecimal, and differ each time") {
  CHECK(Digest::from_hex(random_hex(32)));
  CHECK(random_hex(16) != random_hex(16));
}

TEST_CASE("compressed bytes come back whole, up to the limit and no further") {
  for (const std::size_t size : {0U, 1U, 300000U}) {
    CHECK(sha256(decompress(compress(noise(size)), size)) == sha256(noise(size)));
  }
  CHECK(compress(noise(9000)).size() < 9000);
  CHECK_THROWS(decompress(compress(noise(9000)), 8999));
}

TEST_CASE("compressed bytes that are cut anywhere are refused") {
  const std::string packed = compress(noise(200));
  for (std::size_t size = 0; size < packed.size(); ++size) {
    CHECK_THROWS(decompress(packed.substr(0, size), 200));
  }
}

TEST_CASE("printable text has no controls, and keeps its letters") {
  CHECK(printable("a\nb\x1b[2J\x7f\0"s) == "a?b?[2J??");
  CHECK(printable("\xc2\x9b!") == "?!");
  CHECK(printable("£ größe 日本") == "£ größe 日本");
}

}  // namespace
}  // namespace drover
