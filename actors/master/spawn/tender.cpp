#include "actors/master/spawn/tender.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/master/farm_calls.hpp"
#include "actors/node/certificates.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/watcher.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr Duration watch_interval = 1s;
constexpr Duration shortest_backoff = 250ms;
constexpr Duration longest_backoff = 30s;
/// After this long without trouble, the backoff starts again from its shortest.
constexpr Duration steady_time = 1min;
constexpr Duration online_patience = 30s;
/// Time for a removed agent to end its builds and leave by itself.
constexpr Duration leaving_patience = 5s;

}  // namespace

Tender::Tender(SpawnContext& context, SpawnOrder order, SpawnState state)
    : context_(context),
      order_(std::move(order)),
      report_{random_hex(8), order_.name, order_.host, state, "connecting"},
      thread_([this] {
        try {
          tend();
        } catch (const Stopped&) {
          drover::report(Level::debug, "no longer tending agent " + order_.name);
        }
        has_ended_ = true;
      }) {}

Tender::~Tender() { poke(stop_.write); }

SpawnReport Tender::report() const {
  const std::lock_guard lock(mutex_);
  return report_;
}

void Tender::tend() {
  while (true) {
    const auto visited = attempt([this] { visit(); });
    if (visited) {
      return;
    }
    if (report().state == SpawnState::spawning) {
      const std::lock_guard lock(mutex_);
      report_.state = SpawnState::failed;
      report_.trouble = visited.error().what();
      return;
    }
    back_off(visited.error().what());
    if (!is_remembered()) {
      return;
    }
  }
}

/// One SSH connection, from its login until it breaks or the agent is removed.
void Tender::visit() {
  while (!context_.logins.try_acquire()) {
    pause(50ms);
  }
  std::shared_ptr<void> turn(nullptr, [this](void*) { context_.logins.release(); });
  RemoteShell shell(context_.ssh.shell_on(order_, context_.master.cluster.from_this_machine()),
                    stop_.read.get());
  log_in(shell);
  turn.reset();

  RemoteHome home(shell, order_, fingerprint_of(context_.master.authority.certificate()));
  home.point_at(way_to_master(shell, home));
  if (report().state == SpawnState::spawning) {
    spawn(home);
  }
  watch(home);
  for (const auto end = Clock::now() + leaving_patience;
       home.is_agent_running() && Clock::now() < end;) {
    pause(100ms);
  }
  home.stop_agent();
}

void Tender::log_in(RemoteShell& shell) {
  try {
    shell.log_in();
  } catch (const Error&) {
    const std::lock_guard lock(mutex_);
    report_.unknown_key = unknown_key_in(shell.errors());
    throw;
  }
}

Address Tender::way_to_master(const RemoteShell& shell, RemoteHome& home) const {
  if (!order_.direct) {
    if (const auto port = shell.tunnel_port()) {
      return {"127.0.0.1", *port};
    }
    throw Error(Error::Kind::unavailable, "ssh did not name the tunnel's port; try --direct");
  }
  const Address& cluster = context_.master.cluster;
  const Address seen{order_.jump.empty() ? home.caller() : host_name(), cluster.port};
  if (cluster.is_loopback() && !seen.is_loopback()) {
    throw Error(Error::Kind::conflict,
                "the master's cluster port is on loopback, out of the host's reach; leave out "
                "--direct, or start the master with --cluster :PORT");
  }
  return cluster.is_wildcard() ? seen : cluster;
}

void Tender::spawn(RemoteHome& home) {
  install(home);
  enter(SpawnState::spawning, "starting the agent");
  home.stop_agent();
  bool has_enrolled = false;
  try {
    if (!is_member(home)) {
      home.enrol([&](const std::string& request) {
        Enrolment enrolment = context_.farm.enrol(order_.name, request);
        has_enrolled = true;
        return enrolment;
      });
    }
    // This comes first, so that no stop of the master leaves an agent that nobody tends.
    farm_calls::commit(context_.master, store::PutSpawnedHost{order_});
    home.start_agent();
    await_online(home);
  } catch (const std::exception&) {
    if (has_enrolled) {  // Leave the name free for the next try.
      attempt([&] { context_.farm.remove_agent(order_.name); });
      attempt([&] { home.stop_agent(); });
    }
    throw;
  }
  enter(SpawnState::running, "watching");
}

void Tender::await_online(RemoteHome& home) {
  const auto is_online = [this](const AgentView& agent) {
    return agent.name == order_.name && agent.state != AgentState::offline;
  };
  const auto deadline = Clock::now() + online_patience;
  for (Duration interval = 20ms;; interval = std::min(interval * 5 / 4, watch_interval)) {
    const auto agents = attempt([this] { return context_.farm.agents(); });
    if (agents && std::ranges::any_of(agents.value(), is_online)) {
      return;
    }
    if (!home.is_agent_running() || Clock::now() > deadline) {
      throw Error(Error::Kind::unavailable,
                  "the agent did not come online; it said: " + home.last_words());
    }
    pause(interval);
  }
}

/// Returns once the agent is no longer this host's.
void Tender::watch(RemoteHome& home) {
  for (auto steady_since = Clock::now(); is_remembered(); pause(watch_interval)) {
    if (home.is_agent_running()) {
      enter(SpawnState::running, "watching");
      if (Clock::now() > steady_since + steady_time) {
        steady_since = Clock::now();
        backoff_ = {};
        home.trim_log();
      }
    } else if (is_remembered()) {
      if (!is_member(home)) {
        throw Error(Error::Kind::conflict, "the agent's home has been emptied; spawn it again");
      }
      back_off("the agent has ended; it said: " + home.last_words());
      install(home);
      home.start_agent();
      steady_since = Clock::now();
      const std::lock_guard lock(mutex_);
      ++report_.restarts;
    }
  }
}

void Tender::install(RemoteHome& home) {
  home.install([this](std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    report_.doing = "copying the program";
    report_.copied_bytes += bytes;
  });
}

void Tender::back_off(const std::string& trouble) {
  {
    const std::lock_guard lock(mutex_);
    if (std::exchange(report_.trouble, trouble) != trouble) {
      report_warning("restoring agent {} on {}: {}", order_.name, order_.host, trouble);
    }
  }
  enter(SpawnState::restoring, "trying again");
  backoff_ = std::clamp(2 * backoff_, shortest_backoff, longest_backoff);
  pause(backoff_);
}

bool Tender::is_member(const RemoteHome& home) const {
  const auto agent = context_.master.database.read(store::FindAgent{order_.name});
  return agent && agent->fingerprint == home.identity();
}

bool Tender::is_remembered() const {
  const auto found = attempt(
      [this] { return context_.master.database.read(store::FindSpawnedHost{order_.name}); });
  return !found || found.value().has_value();  // A failing disk removes nobody.
}

void Tender::enter(SpawnState state, const std::string& doing) {
  const std::lock_guard lock(mutex_);
  report_.state = state;
  report_.doing = doing;
  if (state == SpawnState::running) {
    report_.trouble.clear();
    report_.unknown_key.clear();
  }
}

}  // namespace drover
