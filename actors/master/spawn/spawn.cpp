// The spawn actor makes one host an agent, holds its tunnel, and starts the agent again when it
// dies. It ends when a new order fails, or when the agent is no longer this host's.
//
// Between steps it has no thread and no timer. It is woken by the shell, which speaks when the
// agent ends, by the end of the SSH connection, and by news of the agent.

#include "actors/master/master_actors.hpp"
#include "actors/master/spawn/host_visit.hpp"
#include "actors/platform/diagnostics.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_backoff = 250ms;
constexpr Duration longest_backoff = 30s;
/// After this long without trouble, the backoff starts again from its shortest.
constexpr Duration steady_time = 1min;
constexpr Duration online_patience = 30s;
/// Time for ssh to say why its connection has ended.
constexpr Duration last_words_time = 100ms;

class Spawn : public Actor<SpawnActor> {
 public:
  static constexpr auto kind = "spawn";

  Spawn(Self self, const MasterContext* context, SpawnerActor spawner, SpawnReport report,
        const std::optional<SpawnOrder>& order)
      : Actor(self), context_(*context), spawner_(std::move(spawner)), report_(std::move(report)) {
    renew_visit();
    if (order) {
      step([order](HostVisit& visit) { visit.carry_out(*order); },
           [this](Done) { await_online(); });
    } else {
      enter(SpawnState::restoring, "connecting");
      examine();
    }
  }

  ~Spawn() override { end_visit(); }

  Behavior behavior() override {
    return handlers(
        [this](AgentOnline) {
          is_online_ = true;
          if (is_listening() && is_new()) {
            enter(SpawnState::running, "watching");
          }
        },
        [this](AgentExpelled) {
          may_be_expelled_ = true;
          if (is_listening()) {
            examine();
          }
        });
  }

 private:
  bool is_new() const { return report_.state == SpawnState::spawning; }
  bool is_listening() const { return !watches_.empty(); }

  template <class Work, class Then>
  void step(Work work, Then then) {
    stop_listening();
    offload(
        node().remote, [visit = visit_, work] { return work(*visit); },
        [this, then](const auto& result) {
          if (result) {
            then(result.value());
          } else {
            fail(result.error().what());
          }
        });
  }

  void await_online() {
    if (is_online_) {
      enter(SpawnState::running, "watching");
    }
    after(online_patience, [this] { check_online(); });
    listen();
  }

  /// A step that is under way gets to end first.
  void check_online() {
    if (is_new() && is_listening()) {
      give_up();
    } else if (is_new()) {
      after(1s, [this] { check_online(); });
    }
  }

  void give_up() {
    step([](HostVisit& visit) { return visit.withdraw(); },
         [this](const std::string& words) {
           fail("the agent did not come online; it said: " + words);
         });
  }

  void examine() {
    may_be_expelled_ = false;
    step([](HostVisit& visit) { return visit.examine(); },
         [this](const HostVisit::Finding& found) {
           if (found.agent == HostVisit::Agent::removed) {
             quit();
           } else if (found.agent == HostVisit::Agent::running) {
             enter(is_new() && !is_online_ ? SpawnState::spawning : SpawnState::running,
                   "watching");
             listen();
           } else if (is_new()) {
             give_up();
           } else {
             back_off("the agent has ended; it said: " + found.last_words, [this] { restart(); });
           }
         });
  }

  void restart() {
    step([](HostVisit& visit) { return visit.restart_agent(); },
         [this](bool has_started) {
           report_.restarts += has_started ? 1 : 0;
           examine();
         });
  }

  void listen() {
    if (may_be_expelled_) {
      return examine();
    }
    listening_since_ = now();
    const auto watch = [this](Fd pipe, auto hear) {
      if (pipe) {
        watches_.push_back(
            node().watcher.watch(std::move(pipe), on_turn(turn(), listening_.guard(hear))));
      }
    };
    watch(visit_->shell().share_errors(),
          [this](const std::string& text) { visit_->shell().add_errors(text); });
    watch(visit_->shell().share_output(), [this](const std::string& text) {
      after(text.empty() ? last_words_time : Duration{}, listening_.guard([this] { examine(); }));
    });
  }

  void stop_listening() {
    if (is_listening() && now() - listening_since_ > steady_time) {
      backoff_ = {};
    }
    watches_.clear();
    listening_.renew();
  }

  void fail(const std::string& trouble) {
    report_.unknown_key = visit_->unknown_key();
    if (is_new()) {
      report_.trouble = trouble;
      offload(
          node().remote, [visit = visit_] { visit->withdraw(); },
          [this](const Result<Done>&) {
            enter(SpawnState::failed, report_.doing);
            quit();
          });
    } else {
      renew_visit();
      back_off(trouble, [this] { examine(); });
    }
  }

  void back_off(const std::string& trouble, std::function<void()> then) {
    if (std::exchange(report_.trouble, trouble) != trouble) {
      report_warning("restoring agent {} on {}: {}", report_.name, report_.host, trouble);
    }
    enter(SpawnState::restoring, "trying again");
    backoff_ = std::clamp(2 * backoff_, shortest_backoff, longest_backoff);
    after(backoff_, std::move(then));
  }

  void renew_visit() {
    end_visit();
    visit_ = std::make_shared<HostVisit>(
        context_, report_.name,
        on_turn(turn(), [this](const std::string& doing, std::size_t copied) {
          is_online_ = false;  // That was an earlier agent, since this one has yet to start.
          report_.copied_bytes += copied;
          enter(report_.state, doing);
        }));
  }

  /// Closes the tunnel, and leaves the agent running.
  void end_visit() {
    watches_.clear();
    if (visit_) {
      visit_->abort();
      node().remote.post([visit = std::move(visit_)] {});  // Its end waits for ssh's.
    }
  }

  void enter(SpawnState state, const std::string& doing) {
    report_.state = state;
    report_.doing = doing;
    if (state == SpawnState::running) {
      report_.trouble.clear();
      report_.unknown_key.clear();
    }
    send(spawner_, report_);
  }

  std::string doing() const override { return report_.doing; }

  nlohmann::json state() const override {
    return {
        {"agent", report_.name}, {"state", name_of(report_.state)}, {"restarts", report_.restarts}};
  }

  const MasterContext& context_;
  SpawnerActor spawner_;
  SpawnReport report_;
  std::shared_ptr<HostVisit> visit_;  ///< A step has it to itself while it runs.
  std::vector<PipeWatcher::Watch> watches_;
  Lifetime listening_;
  Time listening_since_;
  Duration backoff_{};
  bool is_online_ = false;
  bool may_be_expelled_ = false;
};

}  // namespace

SpawnActor spawn_spawn(const Place& place, const MasterContext& context,
                       const SpawnerActor& spawner, const SpawnReport& report,
                       const std::optional<SpawnOrder>& order) {
  return spawn<Spawn>(place, report.name, &context, spawner, report, order);
}

}  // namespace drover
