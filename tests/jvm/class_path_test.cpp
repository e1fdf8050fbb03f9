// Resolving class paths, and the formats that takes: zip files, manifests and class files.
#include <doctest/doctest.h>

#include <random>

#include "actors/jars/class_path_resolver.hpp"
#include "actors/jars/manifest.hpp"
#include "actors/jars/zip_archive.hpp"
#include "actors/prefetch/jvm/references.hpp"
#include "messages/result.hpp"
#include "tests/support/jars.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {
namespace {

using Names = std::vector<std::string>;

struct Submitter {
  Scratch scratch;
  ClassPathResolver resolver;

  ClassPath resolve(const Names& patterns) { return resolver.resolve(patterns, scratch.path()); }

  Names file_names(const Names& patterns) {
    Names names;
    for (const ClassPathFile& file : resolve(patterns).files) {
      names.push_back(fs::path(file.path).filename().string());
    }
    return names;
  }

  bool refuses(const std::string& pattern, const std::string& words) {
    const std::string message = result_of([&] { return resolve({pattern}); }).error().what();
    return message.find(pattern) != message.npos && message.find(words) != message.npos;
  }
};

TEST_CASE_FIXTURE(Submitter, "manifests are followed depth first, once, and past what is missing") {
  make_jar(scratch / "a.jar", {},
           "Class-Path: lib/c.j\n ar gone.jar junk.jar http://host/x.jar e%20e.jar\n");
  make_jar(scratch / "lib/c.jar", {}, "class-path: d.jar ../a.jar\r\n");
  for (const char* name : {"b.jar", "lib/d.jar", "e e.jar"}) {
    make_jar(scratch / name, {});
  }
  scratch.write("junk.jar", "no zip");
  CHECK(file_names({"a.jar", "b.jar"}) == Names{"a.jar", "c.jar", "d.jar", "e e.jar", "b.jar"});
}

TEST_CASE_FIXTURE(Submitter, "a bare star means a folder's jars, sorted by name") {
  make_jar(scratch / "lib/b.jar", {});
  make_jar(scratch / "lib/a.jar", {});
  scratch.write("lib/README", "");
  CHECK(file_names({"lib/*"}) == Names{"a.jar", "b.jar"});
}

TEST_CASE_FIXTURE(Submitter, "an entry that is missing or no jar is refused by name") {
  scratch.write("text.jar", "no zip");
  make_jar(scratch / "a:b.jar", {});
  CHECK(refuses("lib/*.jar", "matches no jar"));
  CHECK(refuses("text.jar", "not a zip file"));
  CHECK(refuses("a:b.jar", "Java would split it"));
}

TEST_CASE_FIXTURE(Submitter, "a jar that is past a limit is refused, even if a manifest names it") {
  using namespace std::string_literals;
  std::string limit;
  SUBCASE("its manifest") {
    make_jar(scratch / "vast.jar", {}, std::string(16 * mebibyte, '\n'));
    limit = "its manifest is larger than 16 MiB";
  }
  SUBCASE("its directory") {
    const std::string end = "PK\5\6\0\0\0\0\0\0\0\0\1\0\0\10\0\0\0\0\0\0"s;  // For 0x8000001 bytes.
    File(scratch / "vast.jar", O_WRONLY | O_CREAT).write_at(128 * mebibyte + 1, end);
    limit = "its zip directory is larger than 128 MiB";
  }
  make_jar(scratch / "front.jar", {}, "Class-Path: vast.jar\n");
  for (const char* entry : {"vast.jar", "front.jar"}) {
    const std::string message = result_of([&] { return resolve({entry}); }).error().what();
    CHECK_MESSAGE(message.ends_with("/vast.jar on the class path: " + limit), message);
  }
}

TEST_CASE_FIXTURE(Submitter, "absolute manifest entries become relative, the same way each time") {
  const std::string target = fs::canonical(scratch.path()).string() + "/lib/b.jar";
  make_jar(scratch / "bin/a.jar", {{"x", "y"}},
           "Class-Path: " + target + " near.jar\nName-After: kept\n");
  const Digest digest = resolve({"bin/a.jar"}).files.at(0).digest;
  const Manifest manifest = read_manifest(File(resolver.source_of(digest), O_RDONLY));
  CHECK(manifest.class_path() == Names{"../lib/b.jar", "near.jar"});
  CHECK(manifest.text.ends_with("\nName-After: kept\n"));
  fs::last_write_time(scratch / "bin/a.jar", 1'000'000'000);
  CHECK(resolve({"bin/a.jar"}).files.at(0).digest == digest);
  scratch.write("bin/a.jar", "#!/bin/sh\nexec java -jar $0\n" + read_file(scratch / "bin/a.jar"));
  CHECK(resolve({"bin/a.jar"}).files.at(0).digest == digest);
}

TEST_CASE_FIXTURE(Submitter, "a class folder's digest depends on its content alone") {
  const fs::path file = scratch.write("classes/a/A.class", "one");
  fs::create_directory_symlink("..", scratch / "classes/a/loop");
  const Digest first = resolve({"classes"}).files.at(0).digest;
  fs::last_write_time(file, 1'000'000'000);
  fs::permissions(file, fs::owner_all);
  CHECK(resolve({"classes/"}).files.at(0).digest == first);
  scratch.write("classes/a/A.class", "two");
  CHECK(resolve({"classes"}).files.at(0).digest != first);
}

TEST_CASE_FIXTURE(Submitter,
                  "an empty class folder travels, and no zip unpacks outside its folder") {
  fs::create_directory(scratch / "empty");
  unzip(resolver.source_of(resolve({"empty"}).files.at(0).digest), scratch / "out");
  CHECK(fs::is_empty(scratch / "out"));
  copy_zip_with_entry(make_jar(scratch / "plain.jar", {}), scratch / "a.jar", "../escaped", "x");
  CHECK_THROWS_AS(unzip(scratch / "a.jar", scratch / "out"), Error);
  CHECK(!fs::exists(scratch / "escaped"));
}

TEST_CASE("a manifest URL that climbs past the root counts as absolute") {
  CHECK(!follow_manifest_url("a/b.jar", "../c.jar")->is_absolute);
  CHECK(follow_manifest_url("a/b.jar", "../../c.jar")->is_absolute);
  CHECK(follow_manifest_url("a/b.jar", "file:///c/")->is_folder);
}

TEST_CASE("a zip is read behind a script and before padding, and damage never crashes the reader") {
  const Scratch scratch;
  const std::string zip =
      read_file(make_jar(scratch / "a.jar", {{"x", noise(50)}}, "Class-Path: b.jar\n"));
  const File wrapped(scratch.write("wrapped", "#!/bin/sh\n" + zip + "padding"), O_RDONLY);
  CHECK(read_manifest(wrapped).class_path() == Names{"b.jar"});

  std::mt19937 random(7);
  for (int round = 0; round < 500; ++round) {
    std::string damaged = zip;
    damaged[random() % zip.size()] = static_cast<char>(random());
    const File file(scratch.write("damaged", damaged), O_RDONLY);
    const auto outcome = result_of([&] { return read_manifest(file); });
    REQUIRE((outcome || outcome.error().kind() != Error::Kind::unavailable));
  }
}

TEST_CASE("a class file refers to its supertypes, and to the classes and resources that it names") {
  const std::string bytes = compile({{"A.java", R"(package p;
    class B {} interface I {} class C {} class D {}
    class A extends B implements I {
      long wide = 1L << 40;
      Object[] all(D unused) { return new Object[] {new C(), "q.Named", "near.txt"}; }
    })"}}).at("p/A.class");
  const References found = references_of_class(bytes);
  CHECK(found.supertypes == Names{"p/B.class", "p/I.class"});
  for (const char* name : {"p/C.class", "p/D.class", "q/Named.class", "p/near.txt"}) {
    CHECK_MESSAGE(std::ranges::count(found.others, name) > 0, name);
  }
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    const auto cut = references_of_class(bytes.substr(0, size)).supertypes;
    REQUIRE((cut.empty() || cut == found.supertypes));
  }
}

TEST_CASE("constants that share one long text don't each copy it") {
  using namespace std::string_literals;
  // The pool holds a text of 0xffff bytes, and then 0x100 classes of that name.
  std::string bytes = "\xca\xfe\xba\xbe\0\0\0\0\1\2\1\xff\xff"s + std::string(0xffff, 'a');
  for (int count = 0; count < 0x100; ++count) {
    bytes += "\7\0\1"s;
  }
  bytes += "\0\0\0\2\0\2\0\0"s;  // Its flags, name and superclass, and no interface.
  const References found = references_of_class(bytes);
  REQUIRE(found.supertypes.size() == 1);
  std::size_t copied = 0;
  for (const std::string& name : found.others) {
    copied += name.size();
  }
  CHECK(copied < bytes.size());
}

}  // namespace
}  // namespace drover::test
