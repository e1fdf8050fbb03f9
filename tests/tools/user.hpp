// The real program, as a user with a home of their own runs it.
#pragma once

#include <doctest/doctest.h>

#include "actors/platform/hash.hpp"
#include "actors/platform/process.hpp"
#include "tests/support/eventually.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"
#include "tools/console/words.hpp"
#include "tools/http/server/server.hpp"

namespace drover::test {

/// A user with an empty home and nothing configured.
struct User {
  User() { fs::create_directory(home / "tmp"); }
  test::Scratch home;
};

/// One run of drover, whose arguments are written as in a shell.
class Drover {
 public:
  Drover(const User& user, const std::string& line, const std::string& input = "", int output = -1)
      : input_(user.home.write(random_hex(8), input), O_RDONLY),
        output_(user.home / random_hex(8), O_WRONLY | O_CREAT),
        errors_(user.home / random_hex(8), O_WRONLY | O_CREAT),
        process_({.arguments = console::split_words("drover " + line),
                  .environment = {{"HOME", user.home.path().string()},
                                  {"TMPDIR", (user.home / "tmp").string()},
                                  {"PATH", "/usr/bin:/bin"}},
                  .folder = user.home.path(),
                  .input = input_.fd(),
                  .output = output < 0 ? output_.fd() : output,
                  .errors = errors_.fd(),
                  .program = test::drover_program()}) {}

  int status() {
    REQUIRE(eventually([&] { return process_.poll().has_value(); }));
    return process_.wait();
  }
  std::string output() const { return read_file(output_.path()); }
  std::string errors() const { return read_file(errors_.path()); }
  /// The output of a run that must succeed.
  std::string result() {
    const int ended_with = status();
    REQUIRE_MESSAGE(ended_with == 0, errors());
    return output();
  }
  void signal(int number) const { process_.signal(number); }

 private:
  File input_;
  File output_;
  File errors_;
  Process process_;
};

inline void check_refusal(const User& user, const std::string& line, int status,
                          const std::string& clue) {
  Drover drover(user, line);
  const int ended_with = drover.status();
  INFO(line, ": ", drover.errors());
  CHECK(ended_with == status);
  CHECK(has(drover.errors(), clue));
  CHECK(std::ranges::count(drover.errors(), '\n') == 1);
  CHECK(drover.output().empty());
}

inline std::string free_address() { return http::Listener::open({"127.0.0.1", 0}).address.text(); }

/// In the user's default home.
struct Master : Drover {
  Master(const User& user, const std::string& options)
      : Drover(user, "master --staging staging " + options) {
    REQUIRE(eventually([&] { return has(errors(), "serving http"); }));
  }
};

}  // namespace drover::test
