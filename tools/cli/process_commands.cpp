// `drover master` and `drover agent`.
#include <fmt/core.h>
#include <poll.h>

#include <csignal>
#include <cstdlib>
#include <future>
#include <nlohmann/json.hpp>
#include <sstream>

#include "actors/agent/programs.hpp"
#include "actors/node/token.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/diagnostics_format.hpp"
#include "actors/platform/process.hpp"
#include "actors/platform/watcher.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/remote.hpp"
#include "tools/cli/served_master.hpp"
#include "tools/http/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr std::uint32_t most_local_agents = 256;

template <class Enum>
Enum parse_name(const std::string& text) {
  if (const auto value = from_name<Enum>(text)) {
    return *value;
  }
  const auto all = names(Enum{});
  throw Error(Error::Kind::invalid, fmt::format("there is no {}; {}", wording::quote(text),
                                                wording::suggest(text, {all.begin(), all.end()})));
}

enum class Verbosity : std::uint8_t { debug, info, warning, error };
constexpr auto names(Verbosity) {
  return std::to_array<std::string_view>({"debug", "info", "warning", "error"});
}

enum class Format : std::uint8_t { text, json };
constexpr auto names(Format) { return std::to_array<std::string_view>({"text", "json"}); }

void set_up_diagnostics(const Arguments& arguments) {
  Verbosity verbosity = Verbosity::info;
  Format format = Format::text;
  arguments.read("--log-level", verbosity, parse_name<Verbosity>);
  arguments.read("--log-format", format, parse_name<Format>);
  report_from(static_cast<Level>(verbosity));
  if (format == Format::json) {
    report_as_json();
  }
}

fs::path parse_folder(const std::string& text) {
  if (text.empty()) {
    throw Error(Error::Kind::invalid, "a folder's name can't be empty");
  }
  return fs::absolute(text);
}

fs::path home_in(const Arguments& arguments, std::optional<fs::path> home) {
  arguments.read("--home", home, parse_folder);
  if (!home) {
    throw UsageError("$HOME is not set, so name a folder with --home");
  }
  return fs::absolute(*home);
}

MasterSettings master_settings_in(const Arguments& arguments) {
  const auto named = environment_variable("DROVER_HOME");
  MasterSettings settings{home_in(arguments, named ? fs::path(*named) : default_home("master"))};
  arguments.read("--http", settings.http, Address::parse);
  settings.http_certificate = arguments.find("--http-certificate").value_or("");
  settings.http_key = arguments.find("--http-key").value_or("");
  settings.http_plain = arguments.has("--http-plain");
  const bool has_own = arguments.has("--http-certificate") || arguments.has("--http-key");
  if (has_own && (settings.http_certificate.empty() || settings.http_key.empty())) {
    throw UsageError("--http-certificate and --http-key go together, and each names a file");
  }
  if (has_own && settings.http_plain) {
    throw UsageError("--http-plain serves no TLS, so it has no use for --http-certificate");
  }
  arguments.read("--url", settings.url,
                 [](const std::string& text) { return http::Url::parse(text).text(); });
  arguments.read("--cluster", settings.cluster, Address::parse);
  arguments.read("--log-policy", settings.log_policy, parse_name<LogPolicy>);
  arguments.read("--staging", settings.staging, parse_folder);
  arguments.read("--staging-quota", settings.staging_quota, parse_size);
  arguments.read("--history-limit", settings.history_limit, parse_size);
  arguments.read("--grace", settings.grace, parse_duration);
  arguments.read("--prefetch", settings.prefetch, parse_name<PrefetchMode>);
  if (const auto count = arguments.number("--local-agents", 0, most_local_agents)) {
    settings.local_agents = static_cast<std::uint32_t>(*count);
  }
  return settings;
}

std::vector<std::string> parse_labels(const std::vector<std::string>& lists) {
  std::vector<std::string> labels;
  for (std::string list : lists) {
    std::ranges::replace(list, ',', ' ');
    std::istringstream words(list);
    for (std::string label; words >> label;) {
      labels.push_back(label);
    }
  }
  check_offer(labels, 1);
  return labels;
}

std::uint32_t parse_executors(const std::string& text) {
  const auto count = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(http::parse_number("the count", text), UINT32_MAX));
  check_offer({}, count);
  return count;
}

AgentSettings agent_settings_in(const Arguments& arguments) {
  AgentSettings settings{.home = home_in(arguments, default_home("agent")),
                         .once = arguments.has("--once")};
  arguments.read("--name", settings.name, [](const std::string& name) {
    check_name("agent", name);
    return name;
  });
  arguments.read("--labels", settings.labels,
                 [&](const std::string&) { return parse_labels(arguments.all("--labels")); });
  arguments.read("--connect", settings.connect, Address::parse);
  arguments.read("--connect-file", settings.connect_file,
                 [](const std::string& file) { return fs::absolute(file); });
  arguments.read("--cache-limit", settings.cache_limit, parse_size);
  arguments.read("--spool-limit", settings.spool_limit, parse_size);
  arguments.read("--min-free-disk", settings.min_free_disk, parse_size);
  arguments.read("--workspace-age", settings.workspace_age, parse_duration);
  arguments.read("--executors", settings.executors, parse_executors);
  return settings;
}

Membership enrol_with(const Whereabouts& master, const std::string& name,
                      const std::string& request, bool has_own_way) {
  Remote remote(master);
  const Json answer = Backoff(limits::duration).persist([&] {
    if (!has_own_way) {
      const auto cluster = remote.get("/cluster").at("cluster").get<std::string>();
      check_cluster_in_reach(master.url, Address::parse(cluster));
    }
    return remote.post(path_of("agents", name) + "/enrol", {{"request", request}});
  });
  Membership membership{answer.at("certificate").get<std::string>(),
                        answer.at("authority").get<std::string>(),
                        Address::parse(answer.at("cluster").get<std::string>())};
  if (authority_pinned_by(master.token) != fingerprint_of(membership.authority)) {
    throw Error(Error::Kind::unauthorised,
                fmt::format("the server at {} is not the master that issued this token; check both",
                            master.url.text()));
  }
  if (membership.cluster.is_wildcard()) {
    membership.cluster.host = master.url.address.host;
  }
  return membership;
}

/// Returns once the agent has stopped: with the master's program, if that is to take over.
std::optional<fs::path> serve_as_agent(const AgentSettings& settings,
                                       const AgentNode::Enrol& enrol) {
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
        [&](const fs::path& bundle) { end(std::optional(bundle)); });
    wait_until_ready(has_ended.read.get(), POLLIN);
    return outcome.get_future().get().value();
  } catch (const Interrupted&) {
    report_info("stopped; running builds go on, for the next agent in this home to find");
    return std::nullopt;
  }
}

}  // namespace

int run_master(const Arguments& arguments) {
  const MasterSettings settings = master_settings_in(arguments);
  set_up_diagnostics(arguments);
  ::unsetenv("DROVER_TOKEN");  // The builds of local agents must not inherit it.
  raise_open_file_limit();
  const CatchSignals stop_signals;
  // The home comes before the ports: for a second master, it is the real trouble.
  const EndpointsFile endpoints(settings.home);
  const ServedMaster master(settings);
  endpoints.publish(master.url(), master.local_url(), master.cluster_address());
  report_info("serving {} from {}; agents connect to {}", master.url().text(),
              settings.home.string(), master.cluster_address().text());
  try {
    wait_for_interrupt();
  } catch (const Interrupted&) {
    report_info("stopping; builds go on, on their agents");
  }
  return 0;
}

int run_agent(const Arguments& arguments) {
  shun_host_modules();
  const AgentSettings settings = agent_settings_in(arguments);
  set_up_diagnostics(arguments);
  if (const auto successor = Programs(settings.home).successor()) {
    switch_to(*successor);
  }
  reap_inherited_children();
  std::optional<http::Url> url;
  arguments.read("--master", url, http::Url::parse);
  const auto inherited_token = environment_variable("DROVER_TOKEN");
  ::unsetenv("DROVER_TOKEN");  // Builds must not inherit it.
  raise_open_file_limit();

  const auto enrol = [&](const std::string& name, const std::string& request) {
    const auto file = arguments.find("--token-file");
    if (!url || (!file && !inherited_token)) {
      throw UsageError(
          fmt::format("the agent in {} has not enrolled yet, so it needs --master and "
                      "--token-file",
                      settings.home.string()));
    }
    const std::string token =
        file ? read_token_file(*file) : clean_token(*inherited_token, "DROVER_TOKEN");
    return enrol_with({*url, token}, name, request,
                      settings.connect || !settings.connect_file.empty());
  };
  if (const auto successor = serve_as_agent(settings, enrol);
      successor && !was_caught(SIGTERM) && !was_caught(SIGINT)) {
    switch_to(*successor);
  }
  return 0;
}

}  // namespace drover::cli
