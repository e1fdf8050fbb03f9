// Real keepers, driven as a runner drives them.

#include <doctest/doctest.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "actors/agent/runner/keepers.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "config/jobs/job_file.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/jobs.hpp"
#include "tests/support/paths.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

struct Kept {
  test::Scratch scratch;
  AgentHome home{scratch / "home"};
  std::unique_ptr<Keepers> keepers = keeper_processes(home, test::drover_program());
  BuildFolder folder = home.build(AttemptId{1});
  Job job{.name = "job"};
  Plan plan{.assignment = {AttemptId{1}, {"job", 7}, "", {}, "http://master"},
            .agent = "a",
            .workspace = scratch / "workspace",
            .spool_limit = 64 * mebibyte,
            .open_file_limit = 333};
  KeeperHandle keeper;

  void start(const std::vector<std::string>& scripts, const std::string& cancelled_by = "") {
    for (const std::string& script : scripts) {
      job.steps.push_back({ShellStep{script}});
    }
    plan.assignment.definition = write_definition(job);
    keeper = keepers->start_or_find(plan, cancelled_by);
  }

  Outcome finish() { return keepers->settle(plan, keeper.child).outcome.value(); }

  Outcome run(const std::vector<std::string>& scripts) {
    start(scripts);
    return finish();
  }

  /// What a step has written to a file in its workspace, once it has.
  std::string note(const std::string& name) const {
    std::string text;
    REQUIRE(test::eventually([&] {
      text = read_file_if_exists(plan.workspace / name).value_or("");
      return text.ends_with('\n');
    }));
    return text.substr(0, text.size() - 1);
  }

  static bool is_alive(const std::string& pid) {
    const auto stat = result_of([&] { return read_file("/proc/" + pid + "/stat"); });
    return stat && stat.value().find(") Z ") == std::string::npos;
  }
};

TEST_CASE_FIXTURE(Kept, "the first failure ends the steps, and every finally step still runs") {
  job.finally = test::scripts({"exit 9", "echo $BUILD_RESULT > result"});
  const Outcome outcome = run({"true", "(exit 3)\ntouch unreached", "touch unreached"});
  CHECK(outcome == Outcome{BuildResult::failure, 3, "step 2 exited with 3"});
  CHECK(note("result") == "failure");
  CHECK(!fs::exists(plan.workspace / "unreached"));
  CHECK(folder.read_progress().steps.size() == 4);
}

TEST_CASE_FIXTURE(Kept, "a failing finally step fails a build that had succeeded") {
  job.finally = test::scripts({"exit 9"});
  CHECK(run({"true"}).why == "finally step 1 exited with 9");
}

TEST_CASE_FIXTURE(Kept, "a step that a signal ends has the status that a shell would give") {
  CHECK(run({"kill -SEGV $$"}).exit_code == 139);
}

TEST_CASE_FIXTURE(Kept, "a #! line picks the interpreter, and a missing one is named") {
  const Outcome outcome =
      run({"#! /usr/bin/env sh \r\nfalse; echo ran > note", "#!/no/such/python\n"});
  CHECK(note("note") == "ran");
  CHECK(outcome.exit_code == exit_fault);
  CHECK(outcome.why.find("/no/such/python") != std::string::npos);
}

TEST_CASE_FIXTURE(Kept, "a #! line may have several words, as in Jenkins") {
  std::string script;
  SUBCASE("two options") { script = "#!/bin/bash -eo pipefail\n(exit 7) | true\nexit 1"; }
  SUBCASE("through env") { script = "#!/usr/bin/env bash -e\n(exit 7)\nexit 1"; }
  SUBCASE("through env -S") { script = "#!/usr/bin/env -S bash  -e\t-u \n(exit 7)\nexit 1"; }
  CHECK(run({script}).exit_code == 7);
}

TEST_CASE_FIXTURE(Kept, "what a step does to its output doesn't reach the next") {
  CHECK(run({"perl -MFcntl -e 'fcntl STDOUT, F_SETFL, O_NONBLOCK or die'",
             "perl -MFcntl -e 'exit((fcntl(STDOUT, F_GETFL, 0) & O_NONBLOCK) != 0)'",
             "head -c 3000000 /dev/zero > large; cat large"}) == Outcome{});
}

TEST_CASE_FIXTURE(Kept, "a tree goes, however deep and however closed") {
  CHECK(
      run({"cd $WORKSPACE_TMP; ln -s $WORKSPACE link; touch link/kept\n"
           "perl -e 'for (1..5000) { mkdir \"level\"; chdir \"level\" or die } mkdir \"shut\", 0'\n"
           "chmod 0 level"}) == Outcome{});
  CHECK(fs::is_empty(temporary_folder_of(plan.workspace).parent_path()));
  CHECK(fs::exists(plan.workspace / "kept"));
}

TEST_CASE_FIXTURE(Kept, "steps get their variables, and no token, descriptor or raised limit") {
  ::setenv("DROVER_TOKEN", "secret", 1);
  job.environment = {{"GREETING", "hello ${WHO} ${BUILD_NUMBER}"}};
  plan.assignment.parameters = {{"WHO", "$(world)"}};
  run({"echo \"$GREETING|$BUILD_URL|${DROVER_TOKEN-none}|$(ulimit -n)\" > variables",
       "echo $(ls /proc/self/fd) > descriptors"});
  ::unsetenv("DROVER_TOKEN");
  CHECK(note("variables") == "hello $(world) 7|http://master/job/job/7/|none|333");
  CHECK(note("descriptors") == "0 1 2 3");  // The fourth is ls's own.
}

TEST_CASE_FIXTURE(Kept, "a background child holds up no step, and ends with the build") {
  CHECK(run({"setsid sleep 600 & echo $! > pid", "kill -0 $(cat pid)"}) == Outcome{});
  CHECK(!is_alive(note("pid")));
}

TEST_CASE_FIXTURE(Kept, "leave_running spares a daemon, which may go on printing") {
  job.leave_running = true;
  run({"(while [ ! -e go ]; do sleep 0.05; done; seq 100000; echo survived > note) &"});
  scratch.write("workspace/go", "");
  CHECK(note("note") == "survived");
}

TEST_CASE_FIXTURE(Kept, "a cancel reaches a child that has escaped and ignores TERM") {
  job.finally = test::scripts({"echo $BUILD_RESULT > result"});
  start({"setsid env -i sh -c 'trap \"\" TERM; echo $$ > pid; exec /bin/sleep 600' & sleep 600"});
  const std::string escaped = note("pid");
  keepers->cancel(AttemptId{1}, "ops");
  CHECK(finish() == Outcome::cancelled("cancelled by ops"));
  CHECK(!is_alive(escaped));
  CHECK(note("result") == "cancelled");
}

TEST_CASE_FIXTURE(Kept, "a build that is cancelled before its start runs nothing") {
  start({"touch ran"}, "ops");
  CHECK(finish().result == BuildResult::cancelled);
  CHECK(!fs::exists(plan.workspace / "ran"));
}

TEST_CASE_FIXTURE(Kept, "a timeout gives a step TERM first") {
  job.timeout = 2s;
  const Outcome outcome = run({"trap 'echo warned > note; exit 0' TERM; sleep 600 & wait"});
  CHECK(outcome.exit_code == exit_timeout);
  CHECK(note("note") == "warned");
}

TEST_CASE_FIXTURE(Kept, "output past the log's limit fails the build, however briefly it ran") {
  job.log_limit = mebibyte;
  std::string script;
  SUBCASE("endless") { script = "yes"; }
  SUBCASE("just over") { script = "head -c 1048576 /dev/zero"; }
  CHECK(run({script}).why.find("limit of 1 MiB") != std::string::npos);
  CHECK(to_number(folder.read_progress().log_size.value()) < mebibyte + kibibyte);
}

TEST_CASE_FIXTURE(Kept, "a keeper that is blocked on a full spool can still be dismissed") {
  plan.spool_limit = mebibyte;
  start({"echo started > note; yes"});
  note("note");
  keepers->dismiss(AttemptId{1});
  CHECK(finish().result == BuildResult::cancelled);
}

TEST_CASE_FIXTURE(Kept, "a keeper whose folder is deleted doesn't wait for ever") {
  plan.spool_limit = mebibyte;
  SUBCASE("for room") {
    start({"yes"});
    REQUIRE(test::eventually([&] { return spool_end(folder.spool()) == ByteOffset{mebibyte}; }));
  }
  SUBCASE("to store its result") {
    start({"echo started > note; while [ ! -e go ]; do sleep 0.05; done"});
    note("note");
  }
  fs::rename(folder.path(), scratch / "deleted");
  scratch.write("workspace/go", "");
  REQUIRE(test::eventually([&] { return !is_alive(std::to_string(keeper.child)); }));
  wait_for_process(keeper.child);
}

TEST_CASE_FIXTURE(Kept, "an agent that let the wake pipe fill up still hears of the next step") {
  start({"echo 1 > first; while [ ! -e go ]; do sleep 0.05; done", "echo 2 > second; sleep 600"});
  note("first");
  const auto hears_of_progress = [&] {
    std::string news;
    for (char item = 0; ::read(keeper.wake.get(), &item, 1) == 1;) {
      news += item;
    }
    return news.find(wake_for_progress) != std::string::npos;
  };
  REQUIRE(hears_of_progress());
  const File pipe(folder.wake(), O_WRONLY | O_NONBLOCK);
  while (::write(pipe.fd(), &wake_for_output, 1) == 1) {
  }
  scratch.write("workspace/go", "");
  note("second");
  CHECK(test::eventually(hears_of_progress));
  keepers->dismiss(AttemptId{1});
  finish();
}

TEST_CASE_FIXTURE(Kept, "a second start finds the keeper of the first") {
  start({"echo ran >> note; while [ ! -e go ]; do sleep 0.05; done"});
  note("note");
  const KeeperHandle found = keepers->start_or_find(plan, "");
  CHECK(found.child == 0);
  pollfd wake{found.wake.get(), 0, 0};
  CHECK(::poll(&wake, 1, 0) == 0);
  scratch.write("workspace/go", "");
  CHECK(finish() == Outcome{});
  CHECK(::poll(&wake, 1, 0) == 1);
  CHECK(note("note") == "ran");
}

TEST_CASE_FIXTURE(Kept, "a build whose keeper is stopped or killed is lost, and leaves nothing") {
  int signal = 0;
  SUBCASE("TERM") { signal = SIGTERM; }
  SUBCASE("KILL") { signal = SIGKILL; }
  job.finally = test::scripts({"echo $BUILD_RESULT > ran"});
  start({"env -i /bin/sh -c 'echo $$ > pid; exec /bin/sleep 600' & wait"});
  const std::string step = note("pid");
  ::kill(keeper.child, signal);
  CHECK(finish().result == BuildResult::lost);
  CHECK(read_file_if_exists(plan.workspace / "ran").value_or("") ==
        (signal == SIGTERM ? "lost\n" : ""));
  CHECK(test::eventually([&] { return !is_alive(step); }));
}

TEST_CASE_FIXTURE(Kept, "a second TERM ends the finally steps too") {
  job.finally = test::scripts({"echo 2 > second; sleep 600", "touch ran"});
  start({"echo 1 > first; sleep 600"});
  note("first");
  ::kill(keeper.child, SIGTERM);
  note("second");
  ::kill(keeper.child, SIGTERM);
  CHECK(finish().result == BuildResult::lost);
  CHECK(!fs::exists(plan.workspace / "ran"));
}

TEST_CASE_FIXTURE(Kept, "a shutdown lets the finally steps end, and loses only the artifacts") {
  job.artifacts = {"*"};
  job.finally =
      test::scripts({"echo 1 > first; while [ ! -e go ]; do sleep 0.05; done; touch ran"});
  start({"true"});
  note("first");
  ::kill(keeper.child, SIGTERM);
  ::kill(keeper.child, SIGHUP);
  scratch.write("workspace/go", "");
  CHECK(finish().result == BuildResult::lost);
  CHECK(fs::exists(plan.workspace / "ran"));
}

TEST_CASE_FIXTURE(Kept, "a workspace is kept between builds, unless the job asks for a clean one") {
  scratch.write("workspace/old/file", "");
  SUBCASE("kept") { CHECK(run({"test -e old/file"}) == Outcome{}); }
  SUBCASE("clean") {
    fs::permissions(plan.workspace / "old", fs::owner_read | fs::owner_exe);
    job.clean = true;
    CHECK(run({"test ! -e old", "test -d \"$WORKSPACE_TMP\""}) == Outcome{});
  }
}

TEST_CASE("concurrent builds get separate workspaces, and only old ones are idle") {
  const test::Scratch root;
  CHECK(unused_workspace(root.path(), "job", {root / "job", root / "-more/job-3"}) ==
        root / "-more/job-2");
  prepare_workspace(root / "old", false);
  prepare_workspace(root / "new", false);
  fs::last_write_time(root / "old", std::time(nullptr) - 7200);
  CHECK(idle_workspaces(root.path(), 1h) == std::vector{root / "old"});
}

}  // namespace
}  // namespace drover
