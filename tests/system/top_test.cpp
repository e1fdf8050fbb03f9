// `drover top` in a real terminal: a tmux server of the test's own.
#include <doctest/doctest.h>

#include <csignal>

#include "tests/support/eventually.hpp"
#include "tests/support/farm.hpp"

namespace drover::test {
namespace {

class InTerminal : public Farm {
 public:
  /// Once top has ended, the terminal shows its status, and whether the modes are as they were.
  void start_top(const std::string& variables = "") {
    const std::string script = "echo earlier text; modes=$(stty -g); " + variables +
                               R"sh( sh -c 'echo $$ > top.pid; exec "$DROVER" top'; status=$?
        [ "$modes" = "$(stty -g)" ] && echo "restored after $status"; exec cat)sh";
    tmux({"new-session", "-d", "-x", "100", "-y", "40", "sh", "-c", script});
  }

  std::string tmux(Words words) {
    Environment variables = admin();
    variables.insert({{"PATH", current_environment().at("PATH")},
                      {"LANG", "C.UTF-8"},
                      {"DROVER", drover_program().string()}});
    words.insert(words.begin(), {"/usr/bin/env", "tmux", "-S", "tmux.socket", "-f", "/dev/null"});
    const Finished finished =
        Program(folder / ("tmux" + std::to_string(++calls_)), {words, variables, folder.path()}, {})
            .wait();
    REQUIRE_MESSAGE(finished.status == 0, finished);
    return finished.output;
  }

  void press(Words keys) {
    keys.insert(keys.begin(), "send-keys");
    tmux(keys);
  }

  void see(const std::string& text) {
    std::string screen;
    const bool is_shown = eventually([&] {
      screen = tmux({"capture-pane", "-p"});
      return screen.find(text) != std::string::npos;
    });
    REQUIRE_MESSAGE(is_shown, text, " is not in\n", screen);
  }

  bool has_colour() { return tmux({"capture-pane", "-p", "-e"}).find("[36m") != std::string::npos; }

  void see_restored(int status) {
    see("restored after " + std::to_string(status));
    see("earlier text");
    CHECK(tmux({"display", "-p", "#{alternate_on} #{cursor_flag} #{keypad_flag}"}) == "0 1 0\n");
  }

 private:
  int calls_ = 0;
};

TEST_CASE_FIXTURE(InTerminal, "top shows the farm, follows a log, opens an actor and is resized") {
  add_agent("mule");
  start_held_build("held");
  add_job("far", R"({"labels": "moon", "steps": [{"sh": "true"}]})");
  command({"run", "far", "--detach"});
  start_top();
  see("1 running  1 queued");
  see("mule");
  see("moon");
  CHECK(has_colour());

  press({"Enter"});
  see(" before\n");
  release();
  see(" after\n");
  see("held 1 success");

  press({"q", "4", "/", "master/scheduler", "Enter"});
  see(" master/scheduler  ");
  press({"Enter"});
  see("slowest_handler_us");

  tmux({"resize-window", "-x", "30", "-y", "8"});
  press({"?"});
  see("── Keys ──────────────────────\n");
  tmux({"resize-window", "-x", "100", "-y", "40"});
  press({"q", "q"});
  see_restored(0);
}

TEST_CASE_FIXTURE(InTerminal,
                  "top shows a pipeline's progress, its question and its stages' logs") {
  add_agent("mule");
  add_job("ship", R"({"stages": [
      {"name": "build", "steps": [{"sh": "echo built"}]},
      {"name": "deploy", "approval": "Really?", "steps": [{"sh": "echo deployed; sleep 600"}]}]})");
  command({"run", "ship", "--detach"});
  start_top();
  see("asking 1/2");
  see("deploy asks: Really?");

  press({"s"});
  see("waiting for an approval: Really?");
  press({"Down", "Enter"});
  see("ship 1 deploy asking");
  command({"approve", "ship", "1", "deploy"});
  see(" deployed\n");
  press({"q"});
  see("Stages of ship 1");
  press({"q"});
  see("running 1/2");
  press({"Enter"});
  see(" built\n");
  see(" deployed\n");
  command({"cancel", "ship", "1"});
  see("ship 1 cancelled");
}

TEST_CASE_FIXTURE(InTerminal, "top obeys keys while the master hangs, and outlives its restart") {
  start_top();
  see("live");
  master().kill();
  see("can't reach the master");
  start_master();
  see("live");
  master().signal(SIGSTOP);
  see("no answer for");
  press({"?"});
  see("Reverse the order");
  press({"q", "q"});
  see_restored(0);
}

TEST_CASE_FIXTURE(InTerminal, "top respects NO_COLOR, and restores the terminal on a signal") {
  start_top("NO_COLOR=1");
  see("master/");
  CHECK_FALSE(has_colour());
  REQUIRE(::kill(std::stoi(read_file(folder / "top.pid")), SIGTERM) == 0);
  see_restored(128 + SIGTERM);
}

TEST_CASE_FIXTURE(InTerminal, "top says why it can't start") {
  const Finished piped = result_of({"top"});
  CHECK(piped.status == 1);
  CHECK(piped.errors.find("needs a terminal") != std::string::npos);

  SUBCASE("on a terminal that can't draw") {
    start_top("TERM=dumb");
    see("set TERM");
  }
  SUBCASE("with a token that the master refuses") {
    start_top("DROVER_TOKEN=wrong");
    see("token");
  }
  see_restored(1);
}

}  // namespace
}  // namespace drover::test
