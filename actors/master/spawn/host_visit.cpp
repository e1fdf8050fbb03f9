#include "actors/master/spawn/host_visit.hpp"

#include "actors/master/farm_calls.hpp"
#include "actors/master/spawn/ssh_client.hpp"
#include "actors/node/tls/certificates.hpp"

namespace drover {

void HostVisit::carry_out(const SpawnOrder& order) {
  order_ = order;
  log_in();
  install();
  home_->stop_agent();
  progress_("starting the agent", 0);
  if (!is_member()) {
    home_->enrol([&](const std::string& request) {
      Enrolment enrolment = Farm(context_).enrol(order_.name, request);
      has_enrolled_ = true;
      return enrolment;
    });
  }
  // This comes first, so that no stop of the master leaves an agent that it doesn't know of.
  farm_calls::commit(context_, store::PutSpawnedHost{order_});
  home_->start_agent();
  home_->watch_agent();
}

std::string HostVisit::withdraw() {
  const bool was_enrolled = std::exchange(has_enrolled_, false);
  if (was_enrolled) {
    result_of([&] { Farm(context_).remove_agent(order_.name); });
  }
  std::string last_words = home_ ? home_->last_words() : "";
  if (was_enrolled) {
    home_->stop_agent();
  }
  return last_words;
}

HostVisit::Finding HostVisit::examine() {
  const auto order = remembered();
  if (!order) {
    if (home_) {
      home_->await_departure();
      home_->stop_agent();
    }
    return {Agent::removed};
  }
  if (!home_) {
    order_ = *order;
    log_in();
  }
  if (home_->is_agent_running()) {
    home_->watch_agent();
    return {Agent::running};
  }
  if (!is_member()) {
    throw Error(Error::Kind::conflict, "the agent's home has been emptied; spawn it again");
  }
  return {Agent::ended, home_->last_words()};
}

bool HostVisit::restart_agent() {
  if (!remembered()) {
    return false;
  }
  context_.require_lease();
  install();
  home_->start_agent();
  return true;
}

void HostVisit::abort() const { poke(stop_.write); }

void HostVisit::log_in() {
  context_.require_lease();
  shell_.emplace(context_.ssh->shell_on(order_, context_.cluster.from_this_machine()),
                 stop_.read.get());
  try {
    shell_->log_in();
  } catch (const Error&) {
    unknown_key_ = unknown_key_in(shell_->errors());
    throw;
  }
  home_.emplace(*shell_, order_, fingerprint_of(context_.authority.certificate()));
  home_->point_at(way_to_master());
}

Address HostVisit::way_to_master() {
  if (!order_.direct) {
    if (const auto port = shell_->tunnel_port()) {
      return {"127.0.0.1", *port};
    }
    throw Error(Error::Kind::unavailable, "ssh did not name the tunnel's port; try --direct");
  }
  const Address& cluster = context_.cluster;
  const Address seen{order_.jump.empty() ? home_->caller() : host_name(), cluster.port};
  if (cluster.is_loopback() && !seen.is_loopback()) {
    throw Error(Error::Kind::conflict,
                "the master's cluster port is on loopback, out of the host's reach; leave out "
                "--direct, or start the master with --cluster :PORT");
  }
  return cluster.is_wildcard() ? seen : cluster;
}

void HostVisit::install() {
  home_->install([this](std::size_t bytes) { progress_("copying the program", bytes); });
}

bool HostVisit::is_member() const {
  const auto agent = context_.database.read(store::FindAgent{order_.name});
  return agent && agent->fingerprint == home_->identity();
}

std::optional<SpawnOrder> HostVisit::remembered() const {
  return context_.database.read(store::FindSpawnedHost{order_.name});
}

}  // namespace drover
