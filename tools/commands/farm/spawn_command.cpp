// `drover spawn`, and `drover enrol`, which is its other end.
#include <fmt/format.h>
#include <unistd.h>

#include <iostream>
#include <nlohmann/json.hpp>
#include <thread>

#include "actors/agent/agent_home.hpp"
#include "config/settings/spawn_order.hpp"
#include "config/units.hpp"
#include "tools/cli/input.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr Duration poll_interval{40};

std::vector<SpawnOrder> orders_in(const Arguments& arguments) {
  const std::vector<std::string> hosts = arguments.all("HOST");
  if (hosts.empty() || hosts.size() > spawned_host_limit) {
    throw UsageError(fmt::format("name 1 to {} hosts, as [USER@]HOST[:PORT]", spawned_host_limit));
  }
  if (hosts.size() > 1 && arguments.has("--name")) {
    throw UsageError("--name is for one host; without it, each agent is named for its host");
  }
  SpawnOrder order{.name = arguments.find("--name").value_or(""),
                   .labels = words_in(arguments, "--labels"),
                   .executors = static_cast<std::uint32_t>(
                       arguments.number("--executors", 1, UINT32_MAX).value_or(1)),
                   .remote_home = arguments.find("--remote-home").value_or(""),
                   .direct = arguments.has("--direct"),
                   .key = arguments.find("--identity").value_or(""),
                   .jump = arguments.find("--jump").value_or(""),
                   .options = arguments.all("--ssh-option"),
                   .host_keys = arguments.all("--accept-host-key")};
  if (!order.key.empty() && !order.key.starts_with('~')) {
    order.key = fs::absolute(order.key).string();
  }
  std::vector<SpawnOrder> orders;
  for (const std::string& host : hosts) {
    order.host = host;
    const auto checked = result_of([&] { return completed(order); });
    if (!checked) {
      throw UsageError(checked.error().what());
    }
    orders.push_back(checked.value());
  }
  return orders;
}

/// Gives the master orders, and follows them all to their ends.
class Spawning {
 public:
  explicit Spawning(const Arguments& arguments)
      : master_(arguments), may_ask_(!arguments.in_console && ::isatty(STDIN_FILENO) != 0) {}

  void start(const SpawnOrder& order) {
    try {
      const Json report = master_.post("/spawns", http::parse_json(write_order(order)));
      pending_[report.at("id").get<std::string>()] = {order, Clock::now()};
    } catch (const Error& error) {
      if (error.kind() != Error::Kind::conflict && error.kind() != Error::Kind::too_large) {
        throw;
      }
      fail(order, error.what());
    }
  }

  int finish() {
    while (!pending_.empty()) {
      std::this_thread::sleep_for(poll_interval);
      auto waiting = std::exchange(pending_, {});
      for (const Json& report : master_.get("/spawns")) {
        if (auto host = waiting.extract(report.at("id").get<std::string>());
            host && !settle(host.mapped(), report)) {
          pending_.insert(std::move(host));
        }
      }
      for (const auto& [id, host] : waiting) {
        fail(host.order, "the master restarted, or another spawn took over; see `drover agents`");
      }
    }
    return has_failed_ ? exit_failed : 0;
  }

 private:
  struct Host {
    SpawnOrder order;
    Clock::time_point since;
    std::string doing;
  };

  /// Says what is new, and returns whether this spawn has ended.
  bool settle(Host& host, const Json& report) {
    const auto state = from_name<SpawnState>(report.at("state").get<std::string>());
    if (state == SpawnState::spawning) {
      const auto doing = report.at("doing").get<std::string>();
      if (std::exchange(host.doing, doing) != doing) {
        say(fmt::format("{}: {}", host.order.host, doing));
      }
      return false;
    }
    if (state != SpawnState::failed) {
      const auto copied = report.at("copied_bytes").get<std::uint64_t>();
      print(fmt::format("{}: agent {} is online after {:.1f} s; copied {}\n", host.order.host,
                        host.order.name,
                        std::chrono::duration<double>(Clock::now() - host.since).count(),
                        copied == 0 ? "nothing" : describe_size(copied)));
    } else if (const Json& key = report.at("unknown_key");
               key.is_string() && confirms(host.order, key.get<std::string>())) {
      host.order.host_keys.push_back(key.get<std::string>());
      start(host.order);
    } else {
      fail(host.order, report.at("why").get<std::string>());
    }
    return true;
  }

  bool confirms(const SpawnOrder& order, const std::string& key) const {
    if (!may_ask_) {
      return false;
    }
    say(fmt::format("{}: the master doesn't know the host key {}{}. Type yes to trust it:",
                    order.host, key, order.jump.empty() ? "" : ", which may be a jump host's"));
    return read_reply() == "yes";
  }

  void fail(const SpawnOrder& order, const std::string& why) {
    say(fmt::format("{}: {}", order.host, why));
    has_failed_ = true;
  }

  Remote master_;
  bool may_ask_;
  std::map<std::string, Host> pending_;
  bool has_failed_ = false;
};

/// Each part of the master's answer ends with a zero byte.
std::string read_part() {
  std::string part;
  if (!std::getline(std::cin, part, '\0') || std::cin.eof()) {
    throw Error(Error::Kind::invalid, "no answer came; this command is for `drover spawn` to run");
  }
  return part;
}

}  // namespace

int spawn_agents(const Arguments& arguments) {
  if (arguments.has("--print-key")) {
    if (arguments.has("HOST")) {
      throw UsageError("--print-key takes no host");
    }
    print(Remote(arguments).post("/spawns/key", Json::object()).at("key").get<std::string>() +
          "\n");
    return 0;
  }
  const std::vector<SpawnOrder> orders = orders_in(arguments);
  Spawning spawning(arguments);
  for (const SpawnOrder& order : orders) {
    spawning.start(order);
  }
  return spawning.finish();
}

int enrol_over_streams(const Arguments& arguments) {
  const AgentHome home(arguments.at("--home"));
  home.forget_identity();
  home.identity(arguments.at("--name"), [](const std::string&, const std::string& request) {
    print(request);
    return Membership{read_part(), read_part(), Address::parse(read_part())};
  });
  return 0;
}

}  // namespace drover::cli
