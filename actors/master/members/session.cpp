// The session actor: the master's side of one agent, connected or not. It owns the agent's link,
// keeps it alive, reconciles builds on each connection, and gives them up when the grace runs out.

#include "actors/master/master_actors.hpp"
#include "actors/master/members/hello_check.hpp"
#include "actors/master/members/link_health.hpp"
#include "actors/master/members/roster.hpp"
#include "actors/node/link.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/prefetch/prefetch_actor.hpp"
#include "config/units.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// How long a disposable agent may be away, with no build, before its name expires.
constexpr Duration disposable_grace = 1min;
/// Time for a last message to leave before its link is closed.
constexpr Duration farewell_time = 1s;
constexpr Duration survey_patience = 2s;
constexpr std::size_t agent_text_limit = 4096;

std::string bounded(const std::string& text) { return text.substr(0, agent_text_limit); }

std::vector<caf::actor_id> writers_in(const Assign& order) {
  std::vector<caf::actor_id> writers;
  for (const LogWriterActor& writer : {order.writer, order.artifact_writer}) {
    if (writer) {
      writers.push_back(writer.id());
    }
  }
  return writers;
}

class Session : public StoreClient<SessionActor> {
 public:
  static constexpr auto kind = "session";

  Session(Self self, Core core, const AgentRecord& record, std::set<BuildId> builds)
      : StoreClient(self),
        core_(std::move(core)),
        presence_(Presence::offline(record)),
        hello_check_(record),
        roster_(std::move(builds)) {
    send(core_.scheduler, presence_);
    supervise([this] { return start_prefetch(); });
    every(heartbeat_interval, [this] { tick(); });
  }

  Behavior behavior() override {
    return handlers([this](const Hello& hello) { greet(hello); },
                    [this](const Pong& pong) { hear(pong); },
                    [this](Report& report) { forward(std::move(report)); },
                    [this](SurveyAnswer& answer) { deliver(std::move(answer)); },
                    [this](Arrival& arrival) { connect(std::move(arrival.link)); },
                    [this](Expect& expected) { expect(std::move(expected)); },
                    [this](Release request) { release(request.build, request.has_run); },
                    [this](const Dismiss& order) { dismiss(order); },
                    [this](InspectAgent) { return survey(); });
  }

 private:
  const std::string& name() const { return presence_.agent; }

  PrefetchActor start_prefetch() {
    prefetch_ =
        spawn_prefetch(below(), name(), core_.context->library, core_.context->settings.prefetch);
    for (const auto& [id, build] : builds_) {
      send(prefetch_, build.grant);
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
    roster_.part();
    offline_since_ = now();
    presence_.online = false;
    send(core_.scheduler, presence_);
    send(prefetch_, CacheGone{});
  }

  void greet(const Hello& hello) {
    if (!link_ || leaving_) {
      return;
    }
    const Presence offered{.agent = name(),
                           .online = true,
                           .labels = hello.labels,
                           .executors = hello.executors,
                           .once = hello.once,
                           .trouble = bounded(hello.trouble),
                           .ledger = bounded(hello.ledger),
                           .fingerprint = presence_.fingerprint};
    if (const auto admitted = attempt([&] { hello_check_.admit(offered); }); !admitted) {
      send(sender<AgentActor>(), Dismiss{admitted.error().what()});
      return;
    }
    agent_ = sender<AgentActor>();
    presence_ = offered;
    version_ = bounded(hello.version);
    health_.note_hello(now());
    report_info("agent {} is online from {}", name(), link_->peer().address);
    insist(core_.store, store::DescribeAgent{presence_}, [](Done) {});
    welcome();
    for (const auto& [build, verdict] : roster_.greet(presence_.ledger, hello.builds)) {
      act(build, verdict);
    }
    send(core_.scheduler, presence_);
    ping();
  }

  void welcome() {
    link_->allow(prefetch_.id());
    send(agent_, Welcome{prefetch_});
  }

  void expect(Expect expected) {
    const BuildId id = expected.order.assignment.id;
    forbid_writers_of(id);
    const Expect& build = builds_[id] = std::move(expected);
    act(id, roster_.expect(id, build.ledger, build.is_first));
  }

  void release(BuildId id, bool has_run) {
    forbid_writers_of(id);
    builds_.erase(id);
    send(prefetch_, RevokeBlobs{id});
    act(id, roster_.release(id));
    if (presence_.once && has_run) {
      send(agent_, Dismiss{});
      retire();
    }
  }

  void act(BuildId id, Roster::Verdict verdict) {
    switch (verdict) {
      case Roster::Verdict::wait:
        break;
      case Roster::Verdict::assign: {
        const Expect& build = builds_.at(id);
        for (const caf::actor_id writer : writers_in(build.order)) {
          link_->allow(writer);
        }
        send(agent_, build.order);
        send(prefetch_, build.grant);
        break;
      }
      case Roster::Verdict::forget:
        send(agent_, Forget{id});
        break;
      case Roster::Verdict::requeue:
        send(builds_.extract(id).mapped().build, Unsent{});
        break;
      case Roster::Verdict::lost:
        send(builds_.at(id).build,
             Abandon{fmt::format("agent {} came back after a reboot or a change to its home, with "
                                 "no record of the build",
                                 name())});
        break;
    }
  }

  void forbid_writers_of(BuildId id) {
    if (const auto build = builds_.find(id); link_ && build != builds_.end()) {
      for (const caf::actor_id writer : writers_in(build->second.order)) {
        link_->forbid(writer);
      }
    }
  }

  void forward(Report report) {
    if (const auto build = builds_.find(report.build); build != builds_.end()) {
      if (report.ended) {
        // The cache may evict the blobs from now on, and prefetch would push them again.
        send(prefetch_, RevokeBlobs{report.build});
      }
      report.outcome.why = bounded(report.outcome.why);
      report.outcome.result = std::min(report.outcome.result, BuildResult::lost);
      send(build->second.build, std::move(report));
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
    if (now() - offline_since_ > grace) {
      for (const auto& [id, build] : builds_) {
        send(build.build, Abandon{fmt::format("agent {} was away for more than {}", name(),
                                              describe_duration(grace))});
      }
    }
    if (presence_.once && builds_.empty() &&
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
    roster_.part();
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
    return agent_ ? fmt::format("online, with {} build{}", builds_.size(),
                                builds_.size() == 1 ? "" : "s")
                  : "waiting for its agent";
  }

  nlohmann::json state() const override {
    nlohmann::json state{{"agent", name()},
                         {"online", presence_.online},
                         {"address", link_ ? link_->peer().address : ""},
                         {"version", version_},
                         {"builds", builds_.size()},
                         {"trouble", presence_.trouble}};
    state.update(health_.figures(now()));
    return state;
  }

  Core core_;
  Presence presence_;
  HelloCheck hello_check_;
  Roster roster_;
  std::map<BuildId, Expect> builds_;
  PrefetchActor prefetch_;
  std::shared_ptr<AgentLink> link_;
  AgentActor agent_;  ///< Set from its Hello until its link closes.
  std::string version_;
  bool leaving_ = false;
  Time offline_since_ = now();
  LinkHealth health_{now()};

  std::map<std::uint64_t, caf::typed_response_promise<Inspection>> surveys_;
  std::uint64_t last_survey_ = 0;
};

}  // namespace

SessionActor spawn_session(const Place& place, const Core& core, const AgentRecord& agent,
                           const std::set<BuildId>& builds) {
  return spawn<Session>(place, agent.name, core, agent, builds);
}

}  // namespace drover
