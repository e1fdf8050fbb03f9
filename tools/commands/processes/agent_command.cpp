// `drover agent`.
#include <fmt/format.h>
#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <nlohmann/json.hpp>
#include <sstream>

#include "actors/agent/agent_node.hpp"
#include "actors/agent/uplink/programs.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "actors/platform/process.hpp"
#include "config/rules.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"
#include "tools/commands/processes/diagnostics_settings.hpp"
#include "tools/commands/processes/enrolment.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

/// The first start in a home needs both. Later the URL only helps to find a master that has moved.
struct WayIn {
  std::optional<http::Url> master;
  fs::path token_file;
};

std::string parse_agent_name(const std::string& name) {
  check_name("agent", name);
  return name;
}

std::vector<std::string> parse_labels(const std::string& list) {
  std::vector<std::string> labels = split_labels(list);
  check_offer(labels, 1);
  return labels;
}

std::string spell_labels(const std::vector<std::string>& labels) {
  return fmt::format("{}", fmt::join(labels, ","));
}

std::vector<fs::path> parse_paths(const std::string& list) {
  std::vector<fs::path> paths;
  std::istringstream items(list);
  for (std::string item; std::getline(items, item, ',');) {
    if (!paths.emplace_back(item).is_absolute()) {
      throw Error(Error::Kind::invalid, "each path must begin with a slash");
    }
    if (!fs::weakly_canonical(paths.back()).has_relative_path()) {
      throw Error(Error::Kind::invalid, "/ would show all that a sandbox hides; name the folders");
    }
  }
  return paths;
}

std::string spell_paths(const std::vector<fs::path>& paths) {
  std::string list;
  for (const fs::path& path : paths) {
    list += (list.empty() ? "" : ",") + path.string();
  }
  return list;
}

std::uint32_t parse_executors(const std::string& text) {
  const auto count = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(http::parse_number("the count", text), UINT32_MAX));
  check_offer({}, count);
  return count;
}

AgentSettings agent_settings_in(Settings& given) {
  AgentSettings settings{.home = given.take_home(default_home("agent"))};
  given.take("name", settings.name, parse_agent_name, std::identity());
  given.take("labels", settings.labels, parse_labels, spell_labels);
  given.take("executors", settings.executors, parse_executors,
             [](std::uint32_t count) { return std::to_string(count); });
  given.take("connect", settings.connect);
  given.take("connect-file", settings.connect_file);
  given.take_size("cache-limit", settings.cache_limit);
  given.take_size("spool-limit", settings.spool_limit);
  given.take_size("min-free-disk", settings.min_free_disk);
  given.take("workspace-age", settings.workspace_age);
  given.take("once", settings.once);
  given.take_choice("sandbox", settings.sandbox);
  given.take("sandbox-paths", settings.sandbox_paths, parse_paths, spell_paths);
  return settings;
}

WayIn enrolment_in(Settings& given) {
  WayIn enrolment;
  given.take("master", enrolment.master, http::Url::parse,
             [](const std::optional<http::Url>& url) { return url ? url->list() : ""; });
  given.take("token-file", enrolment.token_file);
  return enrolment;
}

/// Returns once the agent has stopped: with the master's program, if that is to take over.
std::optional<fs::path> serve_as_agent(const AgentSettings& settings, const AgentNode::Enrol& enrol,
                                       const Signpost& signpost) {
  using Outcome = Result<std::optional<fs::path>>;
  const Pipe has_ended = make_pipe();
  std::once_flag first_ending;
  std::promise<Outcome> outcome;
  const auto end = [&](Outcome result) {
    std::call_once(first_ending, [&] {
      outcome.set_value(std::move(result));
      poke(has_ended.write);
    });
  };

  const CatchSignals stop_signals;
  try {
    const AgentNode agent(
        settings, enrol, [&](const Result<Done>& done) { end(done ? Outcome() : done.error()); },
        [&](const fs::path& bundle) { end(std::optional(bundle)); }, signpost);
    wait_until_ready(has_ended.read.get(), POLLIN);
    return outcome.get_future().get().value();
  } catch (const Interrupted&) {
    report_info("stopped; running builds go on, for the next agent in this home to find");
    return std::nullopt;
  }
}

}  // namespace

int run_agent(const Arguments& arguments) {
  shun_host_modules();
  Settings given("agent", arguments);
  const AgentSettings settings = agent_settings_in(given);
  const WayIn enrolment = enrolment_in(given);
  set_up_diagnostics(given);
  if (arguments.has("--print-config")) {
    print(given.json());
    return 0;
  }
  if (const auto successor = Programs(settings.home).successor()) {
    switch_to(*successor);
  }
  reap_inherited_children();
  const auto inherited_token = environment_variable("DROVER_TOKEN");
  ::unsetenv("DROVER_TOKEN");  // Builds must not inherit it.
  raise_open_file_limit();

  const auto enrol = [&](const std::string& name, const std::string& request) {
    const auto& [url, file] = enrolment;
    if (!url || (file.empty() && !inherited_token)) {
      throw UsageError(
          fmt::format("the agent in {} has not enrolled yet, so it needs --master and "
                      "--token-file",
                      settings.home.string()));
    }
    const std::string token =
        file.empty() ? clean_token(*inherited_token, "DROVER_TOKEN") : read_token_file(file);
    return enrol_with({*url, token}, name, request,
                      settings.connect || !settings.connect_file.empty());
  };
  if (const auto successor = serve_as_agent(settings, enrol, signpost_at(enrolment.master));
      successor && !was_caught(SIGTERM) && !was_caught(SIGINT)) {
    switch_to(*successor);
  }
  return 0;
}

}  // namespace drover::cli
