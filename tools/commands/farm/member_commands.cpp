// `drover agents`.
#include <fmt/format.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr Duration drain_interval = std::chrono::milliseconds(500);
constexpr Duration drain_patience = std::chrono::minutes(15);

std::string agent_path(const Arguments& arguments) {
  return path_of("agents", arguments.at("NAME"));
}

std::string remark_on(const Json& agent) {
  if (!agent.at("why").is_null()) {
    return cell(agent.at("why"));
  }
  std::vector<std::string> remarks;
  for (const auto& [key, words] :
       {std::pair{"teams", "reserved for "}, {"sandbox_trouble", "no sandboxes: "}}) {
    if (const Json value = agent.value(key, Json()); !value.is_null()) {
      remarks.push_back(words + cell(value));
    }
  }
  return remarks.empty() ? cell(Json()) : fmt::format("{}", fmt::join(remarks, "; "));
}

Table::Row agent_row(const Json& agent) {
  const bool is_offline = !agent.value("offline_since", Json()).is_null();
  return {cell(agent.at("name")), cell(agent.at("state")),
          fmt::format("{} of {}", cell(agent.at("busy")), cell(agent.at("executors"))),
          cell(agent.at("labels")),
          !is_offline ? remark_on(agent)
                      : "not seen since " + age_cell(agent.at("offline_since")) +
                            (agent.at("drained") == true ? "; still drained" : "")};
}

/// As JOB#N.
std::vector<std::string> builds_on(Remote& master, const Arguments& arguments) {
  std::vector<std::string> names;
  for (const Json& build : master.get_pages("/builds?state=running&stages=0&limit=1000&agent=" +
                                                percent_encode(arguments.at("NAME")),
                                            SIZE_MAX)) {
    names.push_back(name_in(build).text());
  }
  return names;
}

}  // namespace

int list_agents(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/agents"),
                       {"AGENT", "STATE", "BUSY", "LABELS", "WHY"}, agent_row);
}

int drain_agent(const Arguments& arguments) {
  Remote master(arguments);
  master.tell("POST", agent_path(arguments) + "/drain");
  for (std::string said; arguments.has("--wait"); pause_for(drain_interval)) {
    Backoff backoff(drain_patience);
    // An attempt has its executor before the store says that it runs, and its log is on its way
    // after it has left it.
    const Json agents = backoff.persist([&] { return master.get("/agents"); });
    const auto builds = backoff.persist([&] { return builds_on(master, arguments); });
    if (builds.empty() && std::none_of(agents.begin(), agents.end(), [&](const Json& agent) {
          return agent.at("name") == arguments.at("NAME") && agent.at("busy") != 0;
        })) {
      break;
    }
    const std::string news = fmt::format("waiting for {}", fmt::join(builds, ", "));
    if (!builds.empty() && std::exchange(said, news) != news) {
      say(news);
    }
  }
  return 0;
}

int resume_agent(const Arguments& arguments) {
  Remote(arguments).tell("POST", agent_path(arguments) + "/resume");
  return 0;
}

int reserve_agent(const Arguments& arguments) {
  Remote(arguments).tell("PUT", agent_path(arguments) + "/teams",
                         http::json_text({{"teams", teams_in(arguments)}}));
  return 0;
}

int remove_agent(const Arguments& arguments) {
  Remote master(arguments);
  if (::isatty(STDIN_FILENO) == 1 && !arguments.has("--yes")) {
    if (const auto builds = builds_on(master, arguments);
        !builds.empty() &&
        !is_confirmed(fmt::format(
            "{} would be lost, and `agents drain --wait` would let them end. Remove {} now?",
            fmt::join(builds, ", "), arguments.at("NAME")))) {
      say("the agent stays");
      return exit_failed;
    }
  }
  master.tell("DELETE", agent_path(arguments));
  return 0;
}

int wipe_workspaces(const Arguments& arguments) {
  const std::string& job = arguments.at("JOB");
  Remote master(arguments);
  master.tell("POST", agent_path(arguments) + "/wipe", http::json_text({{"job", job}}));
  for (const std::string& build : builds_on(master, arguments)) {
    if (build.starts_with(job + "#")) {
      say(build + " is running there, so its workspace stays");
    }
  }
  return 0;
}

}  // namespace drover::cli
