// A pool actor starts and stops one pool's machines. At each look it asks the scheduler what waits,
// and makes the moves that PoolSizing decides. It commits each before it runs a command, and reads
// the machines again after each change, so its successor needs nothing that it has in memory.

#include <fmt/format.h>

#include "actors/master/master_actors.hpp"
#include "actors/master/pools/hook.hpp"
#include "actors/master/pools/sizing.hpp"
#include "actors/master/standby/lease.hpp"
#include "actors/master/store/pool_requests.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/master/supplies.hpp"
#include "actors/node/tls/certificates.hpp"
#include "actors/node/tls/token.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

constexpr Duration look_interval{200};
constexpr std::size_t command_limit = 16;

/// By the time that a machine enrols, another master may run the farm.
std::string urls_of(const MasterContext& context) {
  std::vector<std::string> urls{context.url};
  for (const MasterRecord& master :
       context.lease != nullptr ? context.lease->view().masters : std::vector<MasterRecord>()) {
    if (std::ranges::count(urls, master.url) == 0) {
      urls.push_back(master.url);
    }
  }
  return fmt::format("{}", fmt::join(urls, ","));
}

class MachinePool : public StoreClient<StoreListener> {
 public:
  static constexpr auto kind = "pool";

  MachinePool(Self self, Core core, std::string name)
      : StoreClient(self),
        core_(std::move(core)),
        context_(*core_.context),
        name_(std::move(name)) {
    look();
  }
  MachinePool(const MachinePool&) = delete;
  MachinePool& operator=(const MachinePool&) = delete;
  ~MachinePool() override { leave_->raise(); }

  Behavior behavior() override {
    return handlers([this](const StoreNews&) { is_stale_ = true; });
  }

 private:
  void look() {
    if (!std::exchange(is_stale_, false)) {
      return ask_for_demand();
    }
    offload(
        node().io,
        [&database = context_.database, name = name_] {
          return database.read(store::FindPool{name});
        },
        [this](Result<std::optional<PoolContents>> found) {
          if (!found) {
            is_stale_ = true;
            return look_again();
          }
          if (!found.value()) {
            return quit();
          }
          contents_ = std::move(*found.value());
          std::erase_if(in_command_, [this](const std::string& name) {
            return std::ranges::count(contents_.machines, name, &Machine::name) == 0;
          });
          ask_for_demand();
        });
  }

  void ask_for_demand() {
    ask(core_.scheduler, sizing_.offer(contents_, wall_clock()),
        [this](const PoolDemand& demand) { act(demand); });
  }

  void look_again() {
    after(look_interval, [this] { look(); });
  }

  void act(const PoolDemand& demand) {
    if (!std::exchange(has_looked_, true)) {  // Other pools may not have made their offers yet.
      return look_again();
    }
    waiting_ = demand.attempts;
    warm(demand);
    const PoolSizing::Moves moves = sizing_.decide(contents_, demand, wall_clock());
    for (const std::string& machine : moves.drains) {
      if (draining_.insert(machine).second) {
        ask(core_.scheduler, DrainAgent{machine},
            [this, machine](const Result<Done>&) { draining_.erase(machine); });
      }
    }
    for (const std::string& machine : moves.stops) {
      stop_machine(machine);
    }
    store::ChangePool change{.pool = name_};
    std::ranges::copy_if(
        moves.give_ups, std::back_inserter(change.given_up),
        [this](const std::string& machine) { return !in_command_.contains(machine); });
    while (change.tokens.size() < moves.starts &&
           change.tokens.size() + in_command_.size() < command_limit) {
      change.tokens[name_ + "-" + random_hex(4)] =
          make_token(fingerprint_of(context_.authority.certificate()));
    }
    if (change.tokens.empty() && change.given_up.empty() &&
        (!contents_.pool.is_removed || !contents_.machines.empty())) {
      return look_again();
    }
    commit(core_.store, change, [this, change](const Result<Done>& done) {
      is_stale_ = true;
      if (!done && !change.tokens.empty()) {
        sizing_.note_failed_start(change.tokens.begin()->first, done.error().what(), wall_clock());
      }
      for (const auto& [machine, token] : done ? change.tokens : Variables()) {
        start_machine(machine, token);
      }
      look_again();
    });
  }

  void start_machine(const std::string& machine, const std::string& token) {
    report_info("pool {} starts {}", name_, machine);
    in_command_.insert(machine);
    run(start_hook(contents_.pool, machine, context_.settings.home, urls_of(context_), token),
        [this, machine](const Result<Done>& done) {
          in_command_.erase(machine);
          if (!done) {
            sizing_.note_failed_start(machine, done.error().what(), wall_clock());
          }
        });
  }

  void stop_machine(const std::string& machine) {
    if (in_command_.size() >= command_limit || !in_command_.insert(machine).second) {
      return;
    }
    report_info("pool {} stops {}", name_, machine);
    ask(core_.membership, RemoveAgent{machine}, [this, machine](const Result<Done>& removed) {
      if (!removed && removed.error().kind() != Error::Kind::not_found) {
        return fail_to_stop(machine, removed.error());
      }
      run(stop_hook(contents_.pool, machine, context_.settings.home),
          [this, machine](const Result<Done>& done) {
            done ? forget(machine) : fail_to_stop(machine, done.error());
          });
    });
  }

  void fail_to_stop(const std::string& machine, const Error& error) {
    in_command_.erase(machine);
    sizing_.note_failed_stop(machine, error.what(), wall_clock());
  }

  /// It stays in `in_command_` until a look finds it gone.
  void forget(const std::string& machine) {
    insist(core_.store, store::ForgetMachine{machine}, [this](Done) { is_stale_ = true; });
  }

  void run(const Hook& hook, const std::function<void(const Result<Done>&)>& then) {
    offload(
        node().outside, [hook, leave = leave_] { hook.run(*leave); },
        [this, then](const Result<Done>& done) {
          if (!done) {
            report_warning("pool {}: {}", name_, done.error().what());
          }
          then(done);
        });
  }

  /// An agent that gets an attempt is sent what that needs anyway. One that has come too late for
  /// it, or is kept ready, gets what the pool's latest jobs need.
  void warm(const PoolDemand& demand) {
    jobs_ = demand.jobs.empty() ? jobs_ : demand.jobs;
    std::erase_if(warmed_,
                  [&](const std::string& agent) { return !demand.members.contains(agent); });
    std::vector<std::string> cold;
    for (const auto& [agent, member] : demand.members) {
      if (member.agent.state == AgentState::online && !member.is_in_use && !jobs_.empty() &&
          warmed_.insert(agent).second) {
        cold.push_back(agent);
      }
    }
    if (cold.empty()) {
      return;
    }
    offload(
        node().outside,  // It may wait for a mirror.
        [&context = context_, jobs = jobs_] {
          WarmCache order;
          for (const std::string& job : jobs) {
            std::ranges::copy(Supplies(context, Sight(context.database))
                                  .blobs_for(context.database.read(store::GetJob{job}).job),
                              std::back_inserter(order.blobs));
          }
          return order;
        },
        [this, cold](const Result<WarmCache>& order) {
          if (!order || order.value().blobs.empty()) {
            return;
          }
          for (const std::string& agent : cold) {
            send(find_actor<PrefetchActor>("prefetch", agent), order.value());
          }
        });
  }

  std::string doing() const override {
    return fmt::format("{} of {} machines, {} waiting", contents_.machines.size(),
                       contents_.pool.most, waiting_);
  }

  nlohmann::json state() const override {
    return {{"name", name_},
            {"labels", fmt::format("{}", fmt::join(contents_.pool.labels, ","))},
            {"machines", contents_.machines.size()},
            {"waiting", waiting_},
            {"trouble", sizing_.trouble()}};
  }

  Core core_;
  const MasterContext& context_;
  std::string name_;
  PoolContents contents_;
  PoolSizing sizing_{context_.settings.grace};
  std::size_t waiting_ = 0;
  bool has_looked_ = false;
  bool is_stale_ = true;  ///< Whether the store may have other contents.
  std::set<std::string> in_command_;
  std::set<std::string> draining_;
  std::vector<std::string> jobs_;
  std::set<std::string> warmed_;
  std::shared_ptr<StopSignal> leave_ = std::make_shared<StopSignal>();
};

}  // namespace

StoreListener spawn_pool(const Place& place, const Core& core, const std::string& name) {
  return spawn<MachinePool>(place, name, core, name);
}

}  // namespace drover
