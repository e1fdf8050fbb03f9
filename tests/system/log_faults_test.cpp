// What logs survive, with real processes: a killed master, a failing disk, and every limit.

#include <csignal>
#include <nlohmann/json.hpp>
#include <random>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"
#include "tests/support/numbered_lines.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {
namespace {

/// Each has a job of its name, and the three builds meet a fault together.
const Words policies{"durable", "batched", "staged"};
const std::string await_release = R"(until [ -e "$TEST/released" ]; do sleep 0.05; done; )";

/// Of the files with this extension, anywhere below a folder that may be changing.
std::uint64_t bytes_below(const fs::path& folder, const std::string& extension) {
  std::uint64_t total = 0;
  boost::system::error_code gone;
  for (fs::recursive_directory_iterator file(folder, gone), end; !gone && file != end;
       file.increment(gone)) {
    if (file->path().extension() == extension) {
      const std::uint64_t size = fs::file_size(file->path(), gone);
      total += gone ? 0 : size;
    }
  }
  return total;
}

class LogFarm : public Farm {
 public:
  using Farm::Farm;

  /// Starts a build of `script` under each policy, followed by `run`. $TEST is the test's folder.
  void run_under_every_policy(const std::string& script, Json log = Json::object()) {
    for (const std::string& policy : policies) {
      log["policy"] = policy;
      add_job(policy, Json{{"env", {{"TEST", folder.path().string()}}},
                           {"log", log},
                           {"steps", Json::array({{{"sh", script}}})}}
                          .dump());
      runs_[policy] = &start({"run", policy}, admin());
    }
  }

  std::string followed(const std::string& policy) const { return runs_.at(policy)->output(); }

  void await_output(const std::string& printed) const {
    for (const std::string& policy : policies) {
      REQUIRE(eventually([&] { return steps_output(followed(policy)) == printed; }));
    }
  }

  /// Waits for the build, checks that its follower, the API and the file in the master's home hold
  /// the same durable bytes, and returns what the step printed.
  std::string finished_output(const std::string& policy, int status = 0) {
    const Finished run = runs_.at(policy)->wait();
    REQUIRE_MESSAGE(run.status == status, run);
    const Json stored = show(policy).at("log");
    CHECK(stored.at("complete") == true);
    CHECK(stored.at("bytes") == run.output.size());
    CHECK(stored.at("durable_bytes") == run.output.size());
    check_same(log(policy), run.output);
    check_same(read_file(home() / "builds" / policy / "1.log"), run.output);
    return steps_output(run.output);
  }

  void check_every_build_printed(const std::string& expected) {
    for (const std::string& policy : policies) {
      CAPTURE(policy);
      check_same(finished_output(policy), expected);
    }
  }

  /// Shows where two texts part, instead of megabytes of both.
  static void check_same(const std::string& text, const std::string& expected) {
    const auto at =
        static_cast<std::size_t>(std::ranges::mismatch(text, expected).in1 - text.begin());
    CAPTURE(at);
    CHECK(text.substr(at, 80) == expected.substr(at, 80));
  }

 private:
  std::map<std::string, Program*> runs_;
};

TEST_CASE_FIXTURE(LogFarm, "logs and their followers lose and repeat nothing across kill -9") {
  const unsigned seed = doctest::getContextOptions()->rand_seed;  // --rand-seed sets it.
  CAPTURE(seed);
  std::mt19937 random(seed);
  add_agent("a", {"--executors", "3"});
  run_under_every_policy(R"(last=0
    until [ -e "$TEST/released" ]; do
      seq $((last + 1)) $((last + 2000)); last=$((last + 2000)); sleep 0.02
    done
    echo $last > "$TEST/$JOB_NAME.last")");

  constexpr int kills = 5;
  for (int kill = 1; kill <= kills; ++kill) {
    for (const std::string& policy : policies) {
      const std::size_t goal = followed(policy).size() + 1000 + random() % 100'000;
      REQUIRE_MESSAGE(eventually([&] { return followed(policy).size() >= goal; }), show(policy));
    }
    if (kill == 1) {
      CHECK(bytes_below(folder / "staging", ".log") > 0);
    }
    if (kill == kills) {  // This one falls among the builds' endings.
      release();
      REQUIRE(eventually([&] { return fs::exists(folder / "staged.last"); }));
    }
    master().kill();
    if (kill % 2 == 1) {
      fs::remove_all(folder / "staging");
    }
    start_master();
  }

  for (const std::string& policy : policies) {
    CAPTURE(policy);
    const std::string printed = finished_output(policy);
    check_same(printed, numbered_lines(1, std::stoi(read_file(folder / (policy + ".last")))));
  }
}

TEST_CASE_FIXTURE(LogFarm, "a failing disk acknowledges nothing, is named, and is recovered from") {
  std::string fault;
  std::string cause;
  SUBCASE("writes fail") {
    fault = "master.full";
    cause = "No space left on device";
  }
  SUBCASE("syncs fail") {
    fault = "master.unsyncable";
    cause = "Input/output error";
  }
  master().stop();
  start_master({{"LD_PRELOAD", (build_folder() / "tests/libfaulty_disk.so").string()},
                {"FAULTY_FOLDER", fs::canonical(home()).string()}});
  add_agent("a", {"--executors", "3"});
  add_job("late", R"({"steps": [{"sh": "true"}]})");
  run_under_every_policy("echo before; " + await_release + "seq 100000");
  await_output("before\n");
  std::map<std::string, std::size_t> size_before;
  for (const std::string& policy : policies) {
    size_before[policy] = followed(policy).size();
  }

  folder.write(fault, "");
  release();
  Program& submission = start({"run", "late", "--detach"}, admin());
  REQUIRE(eventually([&] { return submission.errors() == Mentions{"cannot store its state"}; }));
  CHECK(submission.output().empty());
  CHECK(command({"status"}) == Mentions{"cannot store its state"});
  for (const std::string& policy : policies) {
    CAPTURE(policy);
    const auto is_named = [&] { return command({"show", policy, "1"}) == Mentions{cause}; };
    REQUIRE_MESSAGE(eventually(is_named), show(policy));
    const Json build = show(policy);
    CHECK(build.at("state") != "finished");
    CHECK(build.at("result").is_null());
    CHECK(build.at("log").at("durable_bytes") <= size_before[policy]);
  }

  fs::remove(folder / fault);
  check_every_build_printed("before\n" + numbered_lines(1, 100'000));
  CHECK(submission.wait().output == "late 1\n");
  CHECK(reach("finished", "late").at("result") == "success");
  CHECK(json({"builds"}).size() == policies.size() + 1);
  CHECK(json({"status"}).at("store_trouble").is_null());
  for (const std::string& policy : policies) {
    CHECK(show(policy).at("log").at("trouble").is_null());
  }
}

TEST_CASE("a log that outgrows the staging quota moves to batched, unharmed") {
  LogFarm farm({"--staging-quota", "1MiB"});
  farm.add_agent("a", {"--executors", "3"});
  farm.run_under_every_policy("echo before; " + await_release + "seq 400000");
  farm.await_output("before\n");
  CHECK(farm.show("staged").at("log").at("policy") == "staged");
  farm.release();
  farm.check_every_build_printed("before\n" + numbered_lines(1, 400'000));
  CHECK(farm.show("staged").at("log").at("policy") == "batched");
  CHECK(bytes_below(farm.folder / "staging", ".log") == 0);
}

TEST_CASE_FIXTURE(LogFarm, "a full spool blocks the step until the master is back") {
  constexpr std::uint64_t limit = 128 * 1024;
  add_agent("a", {"--executors", "3", "--spool-limit", "128KiB"});
  run_under_every_policy("echo before; " + await_release + R"(seq 400000; touch "$TEST/printed")");
  await_output("before\n");
  master().kill();
  release();

  // A little more than the limit, for the headers of the spools' segments.
  const auto spooled = [&] { return bytes_below(folder / "a", ".bytes") / policies.size(); };
  REQUIRE(eventually([&] { return spooled() >= limit; }));
  CHECK(spooled() < limit + 1024);
  CHECK(!fs::exists(folder / "printed"));

  start_master();
  check_every_build_printed("before\n" + numbered_lines(1, 400'000));
}

TEST_CASE_FIXTURE(LogFarm, "a build whose log is deleted runs to its end, and is lost") {
  add_agent("a", {"--spool-limit", "128KiB"});
  add_job("job", Json{{"env", {{"TEST", folder.path().string()}}},
                      {"steps", {{{"sh", "seq 100000; " + await_release + "seq 400000"}}}}}
                     .dump());
  command({"run", "job", "--detach"});
  REQUIRE(eventually([&] { return show("job").at("log").at("durable_bytes") > 400'000; }));
  master().kill();
  fs::remove(home() / "builds/job/1.log");
  start_master();
  release();
  const Json build = reach("finished", "job");
  CHECK(build.at("result") == "lost");
  CHECK(build.at("why").dump() == Mentions{"the steps had ended in success"});
}

TEST_CASE_FIXTURE(LogFarm, "a log far larger than the spool is flushed early, even if staged") {
  add_agent("a", {"--executors", "3", "--spool-limit", "128KiB"});
  run_under_every_policy("seq 200000; " + await_release);
  await_output(numbered_lines(1, 200'000));
  for (const std::string& policy : policies) {
    CHECK(show(policy).at("log").at("durable_bytes") >= followed(policy).size() - 128 * 1024);
  }
  release();
  check_every_build_printed(numbered_lines(1, 200'000));
}

TEST_CASE_FIXTURE(LogFarm, "at the job's log limit a build fails, says why, and keeps what fits") {
  constexpr std::size_t limit = 1024 * 1024;
  add_agent("a", {"--executors", "3"});
  run_under_every_policy("seq inf", {{"limit", "1MiB"}});
  for (const std::string& policy : policies) {
    CAPTURE(policy);
    finished_output(policy, 125);
    CHECK(show(policy).at("why").dump() == Mentions{"log.limit"});
    const std::string whole = followed(policy);
    const std::string fitting = steps_output(whole.substr(0, limit));
    check_same(fitting, numbered_lines(1, 200'000).substr(0, fitting.size()));
    CHECK(steps_output(whole.substr(limit)).size() <= 1);  // A line that was cut gets its end.
    CHECK(whole.substr(limit) == Mentions{"passed its limit"});
  }
}

TEST_CASE("keep and the history limit delete the oldest builds, with their files") {
  Farm farm({"--history-limit", "1536KiB"});
  farm.add_agent("a");
  farm.add_job("bulky", R"({"steps": [{"sh": "seq 100000"}]})");  // Two of these fit.
  farm.add_job("counted", R"({"keep": {"builds": 2}, "steps": [{"sh": "seq 100"}]})");
  for (const std::string job : {"bulky", "bulky", "bulky", "counted", "counted", "counted"}) {
    farm.command({"run", job});
  }
  REQUIRE(eventually([&] { return farm.json({"builds"}).size() <= 4; }));

  for (const auto& [job, last] : {std::pair{"bulky", 100'000}, {"counted", 100}}) {
    CAPTURE(last);
    CHECK(farm.result_of({"show", job, "1"}).status != 0);
    for (const auto& file : fs::directory_iterator(farm.home() / "builds" / job)) {
      CHECK(file.path().stem() != "1");
    }
    LogFarm::check_same(steps_output(farm.log(job, 2)), numbered_lines(1, last));
    LogFarm::check_same(steps_output(farm.log(job, 3)), numbered_lines(1, last));
  }
}

TEST_CASE_FIXTURE(Farm, "an interrupted run gives up on its master, and says how to cancel") {
  add_agent("a");
  Program& run =
      start({"run", job_file("long", R"({"steps": [{"sh": "echo begun; sleep 600"}]})")}, admin());
  REQUIRE(eventually([&] { return steps_output(run.output()) == "begun\n"; }));
  master().signal(SIGSTOP);  // Worse than a dead one, which at least refuses connections.
  const Finished left = run.stop();
  CHECK(left.status == 125);
  CHECK(left.errors == Mentions{"may still be running"});
  CHECK(left.errors == Mentions{"`drover cancel long 1`"});

  master().kill();
  start_master();
  command({"cancel", "long", "1"});
  CHECK(reach("finished", "long").at("result") == "cancelled");
}

}  // namespace
}  // namespace drover::test
