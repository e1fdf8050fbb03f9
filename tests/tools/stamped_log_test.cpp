// `drover logs --timestamps`, across restarts and cut responses.
#include <doctest/doctest.h>
#include <fmt/core.h>

#include "tests/tools/user.hpp"
#include "tools/commands/builds/stamped_lines.hpp"

namespace drover::test {

TEST_CASE("a stamped follower finds a master that restarts on another port, in mid-line") {
  const User user;
  const std::string options = "--http 127.0.0.1:0 --cluster 127.0.0.1:0 --local-agents 1";
  std::optional<Master> master(std::in_place, user, options);
  Drover(user, fmt::format("run -d -- sh -c 'seq 3; printf $((6 * 7))-; for i in $(seq 1200); do "
                           "[ -e {} ] && break; sleep 0.1; done; echo rest; echo last'",
                           (user.home / "gate").string()))
      .result();
  Drover follower(user, "logs adhoc --follow --timestamps --from 30");
  REQUIRE(eventually([&] { return has(follower.output(), "] 42-"); }));
  master.reset();
  user.home.write("gate", "");
  master.emplace(user, options);
  const std::string followed = follower.result();
  CHECK(has(followed, "] 42-rest\n[00:"));
  CHECK(followed == Drover(user, "logs adhoc --timestamps --from 30").result());

  const std::string tail = Drover(user, "logs adhoc --tail 2").result();
  CHECK(std::ranges::count(tail, '\n') == 2);
  CHECK(Drover(user, "logs adhoc").result().ends_with(tail));
  const std::string stamped = Drover(user, "logs adhoc --tail 2 --timestamps").result();
  CHECK(stamped.size() == tail.size() + 2 * std::string("[00:00:00.000] ").size());
  CHECK(followed.ends_with(stamped));
}

TEST_CASE("a stamped log reads the same wherever its response is cut") {
  const std::string log = "a b\n\n[c] d";
  const auto response_from = [&](std::size_t offset) {
    std::string response = "[1] ";
    for (const char byte : log.substr(offset)) {
      response += byte == '\n' ? "\n[1] " : std::string(1, byte);
    }
    return response;
  };
  const std::string whole = response_from(0);
  for (std::size_t cut = 0; cut <= whole.size(); ++cut) {
    cli::StampedLines lines;
    const auto first = lines.take(whole.substr(0, cut));
    lines.begin_response();
    CHECK(first.text + lines.take(response_from(first.log_bytes)).text == whole);
  }
}

}  // namespace drover::test
