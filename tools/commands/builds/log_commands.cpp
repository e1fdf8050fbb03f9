// `drover logs` and `drover flush`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/commands/builds/follower.hpp"
#include "tools/commands/builds/log_parts.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr Duration flush_patience = std::chrono::seconds(60);
constexpr Duration tail_patience = std::chrono::seconds(10);

/// Waits for the attempt's log if `follow` is set, and gives a query that goes on naming that one.
std::string part_of_log_in(const Arguments& arguments, Remote& master, const BuildName& build) {
  const auto number = arguments.number("--attempt", 1);
  const std::string query =
      stage_query_in(arguments) + (number ? fmt::format("&attempt={}", *number) : "");
  const auto look = [&] {
    return master.get(fmt::format("{}/tail?lines=0{}", path_of(build), query));
  };
  if (query.empty()) {
    return query;
  }
  auto found = result_of(look);
  for (; !found && found.error().kind() == Error::Kind::conflict && arguments.has("--follow");
       found = result_of(look)) {
    pause_for(std::chrono::milliseconds(500));
  }
  return stage_query_in(arguments) + "&attempt=" + cell(found.value().at("attempt"));
}

int print_step(const Arguments& arguments, Remote& master, const Json& build,
               const std::string& step) {
  for (const char* other : {"--attempt", "--follow", "--from", "--tail"}) {
    if (arguments.has(other)) {
      throw UsageError(fmt::format(
          "--step is for a step of the last attempt that has ended, so it can't go with {}",
          other));
    }
  }
  const LogPart part = part_of_step(build, arguments.find("--stage"), step);
  Follower follower(master, name_in(build), part.from,
                    fmt::format("{}&to={}", part.query, to_number(part.to)));
  if (arguments.has("--timestamps")) {
    follower.show_timestamps();
  }
  follower.copy();
  return 0;
}

}  // namespace

int print_log(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  ByteOffset from{arguments.number("--from").value_or(0)};
  const auto lines = arguments.number("--tail");
  Remote master(arguments);
  Json build = master.get(path);
  if (const auto step = arguments.find("--step")) {
    return print_step(arguments, master, build, *step);
  }
  const std::string part = part_of_log_in(arguments, master, name_in(build));
  if (lines) {
    const Json tail = Backoff(tail_patience).persist([&] {
      return master.get(fmt::format("{}/tail?lines={}{}", path_of(name_in(build)), *lines, part));
    });
    from = std::max(from, ByteOffset{tail.at("from").get<std::uint64_t>()});
  }
  Follower follower(master, name_in(build), from, part);
  if (arguments.has("--timestamps")) {
    follower.show_timestamps();
  }
  if (arguments.has("--follow")) {
    build = follower.follow();
  } else {
    follower.copy();
  }
  if (part.empty() && build.at("state") == "finished" && build.at("log").at("complete") != true) {
    say(fmt::format("this log is incomplete: {}", cell(build.at("why"))));
  }
  return 0;
}

int flush_log(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  Remote master(arguments);
  Json build = master.post(path + "/flush", Json::object());
  const Json wanted = build.at("log").at("bytes");
  const auto deadline = std::chrono::steady_clock::now() + flush_patience;
  while (build.at("state") != "finished" && build.at("log").at("durable_bytes") < wanted) {
    if (std::chrono::steady_clock::now() > deadline) {
      throw Error(Error::Kind::unavailable,
                  fmt::format("the log is not durable yet; `drover inspect master/log-writer/{}` "
                              "shows what its writer is doing",
                              name_in(build).text()));
    }
    pause_for(std::chrono::milliseconds(50));
    build = master.get(path);
  }
  print(size_cell(build.at("log").at("durable_bytes")) + " durable\n");
  return 0;
}

}  // namespace drover::cli
