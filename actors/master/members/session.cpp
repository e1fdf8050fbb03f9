// The session actor: the master's side of one agent, connected or not. It owns the agent's link,
// keeps it alive, reconciles attempts on each connection, and gives them up when the grace runs
// out.

#include "actors/master/master_actors.hpp"
#include "actors/master/members/hello_check.hpp"
#include "actors/master/members/link_health.hpp"
#include "actors/master/members/reconciler.hpp"
#include "actors/master/standby/lease.hpp"
#include "actors/node/tls/link.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/prefetch/prefetch_actor.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// How long a disposable agent may be away, with no attempt, before its name expires.
constexpr Duration disposable_grace = 1min;
/// Time for a last message to leave before its link is closed.
constexpr Duration farewell_time = 1s;
/// For a last ping to arrive, and a keeper to kill its steps once their lease has run out.
constexpr Duration lease_margin = 2s;
constexpr Duration survey_patience = 2s;
constexpr std::size_t agent_text_limit = 4096;

std::string bounded(const std::string& text) { return text.substr(0, agent_text_limit); }

std::vector<caf::actor_id> writers_in(const Assign& order) {
  std::vector<caf::actor_id> writers;
  for (const LogWriterActor& writer : order.writers.items) {
    if (writer) {
      writers.push_back(writer.id());
    }
  }
  return writers;
}

class Session : public StoreClient<SessionActor> {
 public:
  static constexpr auto kind = "session";

  Session(Self self, Core core, const AgentRecord& record, std::set<AttemptId> attempts)
      : StoreClient(self),
        core_(std::move(core)),
        presence_(Presence::offline(record)),
        hello_check_(record),
        reconciler_(std::move(attempts)) {
    send(core_.scheduler, presence_);
    supervise([this] { return start_prefetch(); });
    every(heartbeat_interval, [this] { tick(); });
    if (core_.context->lease != nullptr) {
      every(lease_beat, [this] { name_masters(); });
    }
  }

  Behavior behavior() override {
    return handlers([this](const Hello& hello) { greet(hello); },
                    [this](const Pong& pong) { hear(pong); },
                    [this](Report& report) { forward(std::move(report)); },
                    [this](SurveyAnswer& answer) { deliver(std::move(answer)); },
                    [this](Arrival& arrival) { connect(std::move(arrival.link)); },
                    [this](Expect& expected) { expect(std::move(expected)); },
                    [this](Release request) { release(request.attempt, request.has_run); },
                    [this](const FreeWorkspace& order) { free_workspace(order); },
                    [this](const WipeWorkspaces& order) { send(agent_, order); },
                    [this](const Dismiss& order) { dismiss(order); },
                    [this](InspectAgent) { return survey(); });
  }

 private:
  const std::string& name() const { return presence_.agent; }

  PrefetchActor start_prefetch() {
    prefetch_ =
        spawn_prefetch(below(), name(), core_.context->library, core_.context->settings.prefetch);
    for (const auto& [id, attempt] : attempts_) {
      send(prefetch_, attempt.grant);
    }
    if (agent_) {
      welcome();
    }
    return prefetch_;
  }

  void connect(std::shared_ptr<AgentLink> link) {
    disconnect("it has connected again");
    link_ = std::move(link);
    health_.note_connection(now());
    link_->on_close([this, connection = health_.connections(), home = mailbox()] {
      home.post([this, connection] {
        if (connection == health_.connections()) {
          disconnect("its connection closed");
        }
      });
    });
    link_->serve(caf::actor_cast<caf::strong_actor_ptr>(handle()));
  }

  void disconnect(const std::string& why) {
    if (link_) {
      std::exchange(link_, nullptr)->close();
    }
    if (!std::exchange(agent_, nullptr)) {
      return;
    }
    report_info("agent {} is offline: {}", name(), why);
    reconciler_.part();
    offline_since_ = now();
    presence_.online = false;
    send(core_.scheduler, presence_);
    send(prefetch_, CacheGone{});
  }

  void greet(const Hello& hello) {
    if (!link_ || leaving_) {
      return;
    }
    if (agent_) {  // The first was an earlier connection's, and assignments may have crossed this.
      return disconnect("it has said hello twice");
    }
    const Presence offered{.agent = name(),
                           .online = true,
                           .labels = hello.labels,
                           .executors = hello.executors,
                           .once = hello.once,
                           .trouble = bounded(hello.trouble),
                           .ledger = bounded(hello.ledger),
                           .fingerprint = presence_.fingerprint,
                           .shortcomings = {bounded(hello.shortcomings.sandbox),
                                            bounded(hello.shortcomings.container)}};
    if (const auto admitted = result_of([&] { hello_check_.admit(offered); }); !admitted) {
      send(sender<AgentActor>(), Dismiss{admitted.error().what()});
      return;
    }
    agent_ = sender<AgentActor>();
    presence_ = offered;
    version_ = bounded(hello.version);
    health_.note_hello(now());
    report_info("agent {} is online from {}", name(), link_->peer().address);
    describe();
    send(find_actor<SpawnActor>("spawn", name()), AgentOnline{});
    welcome();
    for (const auto& [attempt, verdict] : reconciler_.greet(presence_.ledger, hello.attempts)) {
      act(attempt, verdict);
    }
    for (const auto& [place, order] : std::exchange(unfreed_, {})) {
      send(agent_, order);
    }
    send(core_.scheduler, presence_);
    name_masters();
    ping();
  }

  /// One commit at a time, however often the agent connects while the store hangs.
  void describe() {
    if (descriptions_due_++ == 0) {
      insist(core_.store, store::DescribeAgent{presence_}, [this](Done) {
        if (std::exchange(descriptions_due_, 0) > 1) {
          describe();
        }
      });
    }
  }

  void welcome() {
    link_->allow(prefetch_.id());
    send(agent_, Welcome{prefetch_});
  }

  void expect(Expect expected) {
    const AttemptId id = expected.order.assignment.id;
    if (attempts_.contains(id) && attempts_.at(id).attempt.id() > expected.attempt.id()) {
      return;  // It is from an actor that has been replaced.
    }
    forbid_writers_of(id);
    const Expect& attempt = attempts_[id] = std::move(expected);
    act(id, reconciler_.expect(id, attempt.ledger, attempt.is_first));
  }

  void free_workspace(const FreeWorkspace& order) {
    if (agent_) {
      send(agent_, order);
    } else {
      unfreed_[{order.workspace_name, order.slot}] = order;
    }
  }

  void release(AttemptId id, bool has_run) {
    forbid_writers_of(id);
    attempts_.erase(id);
    send(prefetch_, RevokeBlobs{id});
    act(id, reconciler_.release(id));
    if (presence_.once && has_run) {
      send(agent_, Dismiss{});
      retire();
    }
  }

  void act(AttemptId id, Reconciler::Verdict verdict) {
    switch (verdict) {
      case Reconciler::Verdict::wait:
        break;
      case Reconciler::Verdict::assign: {
        const Expect& attempt = attempts_.at(id);
        for (const caf::actor_id writer : writers_in(attempt.order)) {
          link_->allow(writer);
        }
        send(agent_, attempt.order);
        send(prefetch_, attempt.grant);
        break;
      }
      case Reconciler::Verdict::forget:
        send(agent_, Forget{id});
        break;
      case Reconciler::Verdict::requeue:
        send(attempts_.extract(id).mapped().attempt, Unsent{id});
        break;
      case Reconciler::Verdict::lost:
        send(attempts_.at(id).attempt,
             Abandon{id,
                     fmt::format("agent {} came back after a reboot or a change to its home, with "
                                 "no record of the build",
                                 name())});
        break;
    }
  }

  void forbid_writers_of(AttemptId id) {
    if (const auto attempt = attempts_.find(id); link_ && attempt != attempts_.end()) {
      for (const caf::actor_id writer : writers_in(attempt->second.order)) {
        link_->forbid(writer);
      }
    }
  }

  void forward(Report report) {
    if (const auto attempt = attempts_.find(report.attempt); attempt != attempts_.end()) {
      if (report.ended) {
        // The cache may evict the blobs from now on, and prefetch would push them again.
        send(prefetch_, RevokeBlobs{report.attempt});
      }
      report.outcome.why = bounded(report.outcome.why);
      report.outcome.result = std::min(report.outcome.result, BuildResult::unstable);
      send(attempt->second.attempt, std::move(report));
    }
  }

  void name_masters() {
    if (agent_ && core_.context->lease != nullptr) {
      const LeaseView lease = core_.context->lease->view();
      Masters masters{.is_in_doubt = !lease.doubt.empty()};
      std::ranges::transform(lease.masters, std::back_inserter(masters.addresses),
                             &MasterRecord::cluster);
      send(agent_, masters);
    }
  }

  void ping() { send(agent_, health_.next_ping(now())); }

  void hear(const Pong& pong) {
    health_.note_pong(pong, now());
    if (agent_ && presence_.trouble != bounded(pong.trouble)) {
      presence_.trouble = bounded(pong.trouble);
      send(core_.scheduler, presence_);
    }
  }

  void tick() {
    if (link_ && link_->silence() > silence_limit) {
      disconnect(fmt::format("nothing has come from it for {}", describe_duration(silence_limit)));
    }
    if (agent_) {
      ping();
      return;
    }
    const Duration grace = core_.context->settings.grace;
    for (const auto& [id, attempt] : attempts_) {
      const Duration lease = attempt.order.assignment.lease;
      if (now() - offline_since_ > (lease == Duration() ? grace : lease + lease_margin)) {
        send(attempt.attempt, Abandon{id, fmt::format("agent {} was away for more than {}", name(),
                                                      describe_duration(std::max(grace, lease)))});
      }
    }
    if (presence_.once && attempts_.empty() &&
        now() - offline_since_ > std::min(grace, disposable_grace)) {
      retire();
    }
  }

  /// Takes a disposable agent out of the farm.
  void retire() {
    if (!std::exchange(leaving_, true)) {
      send(core_.membership, RetireAgent{name(), presence_.fingerprint});
    }
  }

  void dismiss(const Dismiss& order) {
    leaving_ = true;
    const bool is_connected = static_cast<bool>(agent_);
    send(std::exchange(agent_, nullptr), order);
    reconciler_.part();
    stop(prefetch_);
    after(is_connected ? farewell_time : Duration{}, [this] { quit(); });
  }

  caf::typed_response_promise<Inspection> survey() {
    auto answer = promise<Inspection>();
    surveys_.emplace(++last_survey_, answer);
    send(agent_, Survey{last_survey_});
    after(agent_ ? survey_patience : Duration{},
          [this, number = last_survey_] { deliver({number}); });
    return answer;
  }

  void deliver(SurveyAnswer answer) {
    if (auto survey = surveys_.extract(answer.number)) {
      // An agent speaks for itself alone.
      std::erase_if(answer.actors, [&](const ActorStatus& actor) {
        return actor.node != name() || !actor.id.starts_with(name() + "/");
      });
      survey.mapped().deliver(Inspection{std::move(answer.actors)});
    }
  }

  std::string doing() const override {
    return agent_ ? "online, with " + wording::count_of(attempts_.size(), "build")
                  : "waiting for its agent";
  }

  nlohmann::json state() const override {
    nlohmann::json state{{"agent", name()},
                         {"online", presence_.online},
                         {"address", link_ ? link_->peer().address : ""},
                         {"version", version_},
                         {"builds", attempts_.size()},
                         {"trouble", presence_.trouble}};
    state.update(health_.figures(now()));
    return state;
  }

  Core core_;
  Presence presence_;
  HelloCheck hello_check_;
  Reconciler reconciler_;
  std::map<AttemptId, Expect> attempts_;
  std::map<std::pair<std::string, std::uint32_t>, FreeWorkspace> unfreed_;  ///< Until it connects.
  PrefetchActor prefetch_;
  std::shared_ptr<AgentLink> link_;
  AgentActor agent_;  ///< Set from its Hello until its link closes.
  std::string version_;
  std::uint64_t descriptions_due_ = 0;
  bool leaving_ = false;
  Time offline_since_ = now();
  LinkHealth health_{now()};

  std::map<std::uint64_t, caf::typed_response_promise<Inspection>> surveys_;
  std::uint64_t last_survey_ = 0;
};

}  // namespace

SessionActor spawn_session(const Place& place, const Core& core, const AgentRecord& agent,
                           const std::set<AttemptId>& attempts) {
  return spawn<Session>(place, agent.name, core, agent, attempts);
}

}  // namespace drover
