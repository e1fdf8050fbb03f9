// Real `drover` processes for system tests, in a scratch folder that is also their $HOME.
#pragma once

#include <list>
#include <ostream>
#include <string>
#include <vector>

#include "actors/platform/process.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {

using Words = std::vector<std::string>;

struct Finished {
  int status = 0;
  std::string output;
  std::string errors;
};
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

/// One run of the program. Its output goes to files, so it never waits for the test to read.
class Program {
 public:
  /// The files' names begin with `stem`.
  Program(const fs::path& stem, Command command, std::string_view input);

  std::string output() const { return read_file(output_.path()); }
  std::string errors() const { return read_file(errors_.path()); }
  bool has_ended() { return process_.poll().has_value(); }
  void signal(int number) const { process_.signal(number); }

  /// Fails the test if the program doesn't end.
  Finished wait();
  /// With SIGTERM.
  Finished stop();
  /// With SIGKILL.
  void kill();

 private:
  File output_;
  File errors_;
  Process process_;
};

/// When it goes, so does every process that came of it, however detached: it makes the test their
/// subreaper. So only one may exist at a time.
class Machine {
 public:
  Machine();
  Machine(const Machine&) = delete;
  Machine& operator=(const Machine&) = delete;
  ~Machine();

  /// A program gets the test's $PATH and nothing else of its environment.
  Program& start(const Words& arguments, const Environment& variables = {},
                 std::string_view input = {});
  Finished run(const Words& arguments, const Environment& variables = {},
               std::string_view input = {});

  /// Writes NAME.json in the folder, and returns its path.
  std::string job_file(const std::string& name, std::string_view text) const;
  /// Compiles class NAME of the default package into NAME.jar in the folder. `source` may declare
  /// further classes.
  void make_jar(const std::string& name, std::string_view source);

  /// Every program's working folder.
  const Scratch folder;

 private:
  Program& launch(Words arguments, Environment variables, std::string_view input);

  std::list<Program> programs_;
  std::size_t launched_ = 0;
};

/// A loopback port that no other process can take, and that refuses every connection.
class HeldPort {
 public:
  HeldPort();
  const std::string& address() const { return address_; }

 private:
  Fd socket_;
  std::string address_;
};

/// What the steps printed: a log without drover's own lines.
std::string steps_output(std::string_view log);

}  // namespace drover::test
