// Artifacts, from a step's files to a user's folder.
#include <nlohmann/json.hpp>

#include "messages/ids.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

struct SmallSpools : Farm {
  bool has_stored(std::uint64_t bytes) const {
    const auto file = File::open_if_exists(archive);
    return file && file->size() >= bytes;
  }
  void add_making(const std::string& script) {
    add_job("job", Json{{"artifacts", {"out"}}, {"steps", {{{"sh", script}}}}}.dump());
  }

  const Words options{"--spool-limit", "512KiB"};
  Program& agent = add_agent("a", options);
  const fs::path archive = home() / "builds/job/1.artifacts";
};

TEST_CASE_FIXTURE(SmallSpools, "curl resumes an artifact and a finished log") {
  add_making("seq 100000 | tee out");
  command({"run", "job"});
  const std::string script = R"sh(
    get() { curl -fsS -H "Authorization: Bearer $(cat master/admin.token)" "$@" "$url"; }
    for url in "$1/artifacts/out" "$1/log"; do
      get -o whole
      get -I | grep -q "^Content-Length: $(wc -c <whole)"
      get -r 0-99999 -o part
      test "$(wc -c <part)" = 100000
      get -C - -o part
      cmp whole part
      test "$(get -r -9)" = "$(tail -c 9 whole)"
      get -r 5- -H 'If-Range: "other"' | cmp - whole
      get -r 0-1,5-6 | cmp - whole
      get -r 99999999- 2>&1 | grep -q 416
    done)sh";
  CHECK(Process({{"/bin/sh", "-ec", script, "-", url() + "/api/v1/jobs/job/builds/1"},
                 {{"PATH", "/usr/bin"}},
                 folder.path()})
            .wait() == 0);
}

TEST_CASE_FIXTURE(SmallSpools, "a failed build's artifacts are listed, and saved past no link") {
  add_job("job", R"json({"artifacts": ["out/**", "*.war"], "steps": [{"sh": "exit 3"}], "finally": [
    {"sh": "mkdir -p out/d; cd out; echo a > d/run; chmod +x d/run; : > $(printf 'caf\\351')"}]})json");
  const Finished build = result_of({"run", "job"});
  CHECK(build.status == 3);
  CHECK(build.output == Mentions{R"(No file matches the artifact glob "*.war")"});
  CHECK(json({"artifacts", "job"}).at(1).at("path") == "out/d/run");

  const fs::path bystander = folder.write("elsewhere/run", "untouched");
  fs::create_directories(folder / "into/out/d");
  fs::create_symlink(bystander, folder / "into/out/d/run");
  command({"artifacts", "job", "1", "--into", "into"});
  CHECK(read_file(folder / "into/out/d/run") == "a\n");
  CHECK((fs::status(folder / "into/out/d/run").permissions() & fs::owner_exe) != 0);
  CHECK(fs::exists(folder / "into/out/caf\xe9"));

  fs::remove_all(folder / "into/out/d");
  fs::create_symlink(folder / "elsewhere", folder / "into/out/d");
  CHECK(result_of({"artifacts", "job", "--into", "into"}).errors == Mentions{"is a link"});
  CHECK(read_file(bystander) == "untouched");

  File(archive, O_WRONLY).write_at(fs::file_size(archive) - 33, "?");
  CHECK(result_of({"artifacts", "job", "--into", "other"}).errors == Mentions{"SHA-256"});
  CHECK(fs::is_empty(folder / "other/out/d"));
}

TEST_CASE_FIXTURE(SmallSpools, "artifacts arrive whole though master and agent die on the way") {
  add_making("head -c 32M /dev/urandom > out");
  command({"run", "job", "--detach"});
  REQUIRE(eventually([&] { return has_stored(mebibyte); }));
  agent.kill();
  master().kill();
  start_master();
  start_agent("a", options);
  CHECK(reach("finished", "job").at("result") == "success");
  command({"artifacts", "job", "--into", "into"});
  CHECK((read_file(folder / "into/out") == read_file(folder / "a/workspaces/job/out")));
}

TEST_CASE_FIXTURE(SmallSpools, "artifacts that are cancelled or too large leave nothing behind") {
  SUBCASE("cancelled") {
    add_making("truncate -s 30G out");
    command({"run", "job", "--detach"});
    REQUIRE(eventually([&] { return has_stored(1); }));
    CHECK(result_of({"artifacts", "job"}).errors == Mentions{"still running"});
    command({"cancel", "job", "1"});
    CHECK(reach("finished", "job").at("result") == "cancelled");
  }
  SUBCASE("too large") {
    add_making("truncate -s 33G out");
    CHECK(result_of({"run", "job"}).errors == Mentions{"32 GiB at most"});
  }
  CHECK(json({"artifacts", "job"}).empty());
  CHECK_FALSE(fs::exists(archive));
}

TEST_CASE("artifacts count against the history limit, and go with their build") {
  Farm farm({"--history-limit", "1536KiB"});
  farm.add_agent("a");
  farm.add_job("job", R"({"artifacts": ["out"], "steps": [{"sh": "truncate -s 1M out"}]})");
  farm.command({"run", "job"});
  farm.command({"run", "job"});
  REQUIRE(eventually([&] { return farm.json({"builds", "job"}).size() == 1; }));
  for (const fs::path& file : fs::directory_iterator(farm.home() / "builds/job")) {
    CHECK(file.filename().string().starts_with("2."));
  }
  CHECK(farm.json({"artifacts", "job"}).size() == 1);
}

TEST_CASE("an artifact glob that leaves the workspace is refused with the job") {
  Machine machine;
  for (const std::string glob : {"../*", "/tmp/*", "a/../..", ""}) {
    const Json job{{"artifacts", {glob}}, {"steps", {{{"sh", "true"}}}}};
    CHECK(machine.run({"run", machine.job_file("job", job.dump())}).errors ==
          Mentions{"inside the workspace"});
  }
}

}  // namespace
}  // namespace drover::test
