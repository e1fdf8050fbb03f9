// The attempt actor: one run on one agent, from its committed assignment to its end. The order is
// the promise:
//
//   send the assignment → the steps end → its streams are durable → they are verified →
//   the build commits the result → let the agent forget
//
// A restarted actor begins again at the top. Each phase is safe to repeat.
#include <fmt/core.h>

#include "actors/master/builds/verification.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/streams/stream_actors.hpp"

namespace drover {
namespace {

constexpr std::size_t follower_limit = 100'000;
constexpr Duration disk_retry_delay = std::chrono::seconds(5);

/// More than a keeper gives its processes to end.
constexpr Duration dismissal_time = std::chrono::seconds(12);

GrantBlobs grant_for(const AttemptOrder& order, const LogStore& files) {
  const Assignment& assignment = order.assignment;
  GrantBlobs grant{.attempt = assignment.id,
                   .tools = assignment.tools,
                   .mirrors = order.work.mirrors,
                   .job = recorded_name(assignment.name.job, assignment.name.stage)};
  for (const JavaStep* java : order.work.steps_of_kind<JavaStep>()) {
    grant.class_paths.push_back(java->class_path);
    grant.mains.push_back(java->main);
  }
  auto source = order.input_sources.begin();
  for (const Input& input : assignment.inputs) {
    grant.inputs.push_back(std::make_shared<const Blob>(
        Blob{input.digest, input.size, files.file_of(*source++, StreamKind::artifacts).string()}));
  }
  return grant;
}

class Attempt : public Actor<AttemptActor> {
 public:
  static constexpr auto kind = "attempt";

  Attempt(Self self, Core core, BuildActor build, AttemptOrder order, bool is_first)
      : Actor(self),
        core_(std::move(core)),
        build_(std::move(build)),
        order_(std::move(order)),
        is_first_(is_first) {
    order_.assignment.master_url = core_.context->url;
    order_.assignment.master_home = core_.context->settings.home.string();
    conclusion_.note_stored(StreamKind::log, {order_.log_policy});
    ask(core_.membership, UseAgent{order_.placement, handle()}, [this](const UseSession& answer) {
      session_ = answer.session;
      fetch_inputs();
    });
  }

  ~Attempt() override {
    for (auto& [number, follower] : followers_) {
      follower.answer.deliver(LogExtent{});  // They ask again, and find the build in the store.
    }
  }

  Behavior behavior() override {
    return handlers([this](const Report& report) { take(report); },
                    [this](const Abandon& news) { abandon(news.why); },
                    [this](Unsent) { close(Unsent{id()}); },
                    [this](const UseSession& news) {
                      session_ = news.session;
                      announce();
                    },
                    [this](const Amend& news) {
                      order_.cancelled_by = news.cancelled_by;
                      order_.assignment.commits = news.commits;
                      announce();
                    },
                    [this](GetProgress) { return progress(); },
                    [this](AwaitLog request) { return follow(request); });
  }

 private:
  using Inputs = std::vector<std::shared_ptr<RemoteStream>>;
  enum class Phase { assigning, fetching, running, sealing, verifying, closing };

  struct Follower {
    AwaitLog request;
    caf::typed_response_promise<LogExtent> answer;
  };

  AttemptId id() const { return order_.placement.id; }
  const AttemptName& name() const { return order_.assignment.name; }
  const std::string& agent() const { return order_.placement.agent; }

  /// The earlier stages' archives may be only in the bucket.
  void fetch_inputs() {
    if (order_.input_sources.empty() || !core_.context->logs->is_remote()) {
      return complete_assignment();
    }
    phase_ = Phase::fetching;
    offload(
        node().syncs,
        [logs = core_.context->logs, sources = order_.input_sources] {
          Inputs inputs;
          for (const AttemptName& source : sources) {
            inputs.emplace_back(logs->remote(source, StreamKind::artifacts))->fetch();
          }
          return inputs;
        },
        [this](const Result<Inputs>& fetched) {
          if (!fetched) {
            report_warning("the inputs of {} are held up: {}", name().text(),
                           fetched.error().what());
            return after(disk_retry_delay, [this] { fetch_inputs(); });
          }
          inputs_ = fetched.value();
          complete_assignment();
        });
  }

  void complete_assignment() {
    std::vector<std::string> names = order_.work.secrets;
    if (!order_.source_credentials.empty()) {
      names.push_back(order_.source_credentials);
    }
    const std::string& team = order_.work.team;
    if (names.empty() && team.empty()) {
      return begin();
    }
    offload(
        node().io,
        [context = core_.context, names, team, agent = agent()] {
          Database& database = context->database;
          return std::pair(database.read(store::OpenSecrets{context->settings.home, names, team}),
                           database.read(store::FindAgent{agent}).value_or(AgentRecord()).teams);
        },
        [this](const Result<std::pair<Variables, Teams>>& found) {
          const auto& [secrets, reserved] = found.value();
          order_.assignment.must_be_sandboxed =
              Needs{.team = order_.work.team}.is_sandboxed_on(reserved);
          Variables& opened = order_.assignment.secrets = secrets;
          if (const auto credentials = opened.extract(order_.source_credentials)) {
            opened[source_secret] = credentials.mapped();
          }
          begin();
        });
  }

  void begin() {
    phase_ = Phase::running;
    unsealed_ = streams_of(order_.work);
    for (const StreamKind stream : unsealed_) {
      supervise([this, stream] { return start_writer(stream); },
                [this, stream](bool) { writers_[stream] = nullptr; });
    }
  }

  LogWriterActor start_writer(StreamKind stream) {
    writers_[stream] = spawn_writer(below(), stream, core_.context->logs, name(), order_.log_policy,
                                    order_.work.log_limit, is_first_);
    // The first Assign must name every writer. A later one only renews them.
    if (!is_first_ || stream == streams_of(order_.work).back()) {
      announce();
    }
    if (phase_ == Phase::sealing) {
      seal();
    }
    if (stream == StreamKind::log) {
      for (const auto& entry : followers_) {
        ask_writer_for(entry.first);
      }
    }
    return writers_[stream];
  }

  /// Tells the session what its agent should hold.
  void announce() {
    if (phase_ != Phase::running && phase_ != Phase::sealing) {
      return;
    }
    if (session_) {
      send(session_, Expect{handle(),
                            {order_.assignment, writers_, order_.cancelled_by},
                            grant_for(order_, *core_.context->logs),
                            order_.placement.ledger,
                            std::exchange(is_first_, false)});
    } else if (is_first_) {
      close(Unsent{id()});
    } else {
      // A lock waits for the agent to end the steps, as it does when it is dismissed.
      after(order_.assignment.lease == Duration() ? Duration() : dismissal_time,
            [this] { abandon(fmt::format("agent {} was removed", agent())); });
    }
  }

  void take(const Report& report) {
    if (phase_ == Phase::running) {
      conclusion_.note_progress(report, order_.work);
      if (report.ended) {
        send(core_.scheduler, ExecutorFreed{id()});
        end(report);
      } else {
        send(build_, AttemptStatus{id(), conclusion_.steps().size(), conclusion_.commits()});
      }
    } else if (report.ended) {
      settle_for(report.sizes, fmt::format("agent {} lost its spool", agent()));
    }
  }

  /// Its lock stays held until the loss is committed, as after a crash it could yet be sent.
  void abandon(const std::string& why) {
    if (phase_ == Phase::running) {
      end({.outcome = Outcome::lost(why + "; the log may be incomplete")});
    } else {
      settle_for({}, why);
    }
  }

  void settle_for(const Conclusion::Sizes& sizes, const std::string& why) {
    if (phase_ == Phase::sealing && conclusion_.settle_for(sizes, why)) {
      seal();
    }
  }

  void end(const Report& report) {
    phase_ = Phase::sealing;
    conclusion_.note_end(report, order_.assignment.outputs);
    seal();
  }

  void seal() {
    for (const StreamKind stream : unsealed_) {
      ask(writers_[stream], SealLog{conclusion_.awaited(stream)},
          [this, stream](const LogStatus& status) { note_sealed(stream, status); });
    }
  }

  void note_sealed(StreamKind stream, const LogStatus& status) {
    if (phase_ != Phase::sealing || std::erase(unsealed_, stream) == 0) {
      return;
    }
    conclusion_.note_stored(stream, status);
    if (unsealed_.empty() && has_only_log()) {
      close(Conclude{id(), conclusion_.ending()});
    } else if (unsealed_.empty()) {
      phase_ = Phase::verifying;
      verify();
    }
  }

  bool has_only_log() const { return streams_of(order_.work).size() == 1; }

  void verify() {
    offload(
        node().syncs,
        [context = core_.context, order = order_, conclusion = conclusion_] {
          return verify_streams(*context, order, conclusion);
        },
        [this](const Result<Verdict>& verdict) {
          if (verdict) {
            conclusion_.note_verdict(verdict.value());
            close(Conclude{id(), conclusion_.ending()});
          } else {
            report_warning("the artifacts of {} are held up: {}", name().text(),
                           verdict.error().what());
            after(disk_retry_delay, [this] { verify(); });
          }
        });
  }

  /// The build ends this actor once that is committed.
  void close(auto last_message) {
    if (std::exchange(phase_, Phase::closing) != Phase::closing) {
      send(build_, std::move(last_message));
    }
  }

  caf::typed_response_promise<Progress> progress() {
    auto answer = promise<Progress>();
    if (writers_[StreamKind::log] && phase_ != Phase::closing) {
      ask(writers_[StreamKind::log], GetLog{}, [this, answer](const LogStatus& log) mutable {
        answer.deliver(Progress{conclusion_.steps(), log});
      });
    } else {
      answer.deliver(Progress{conclusion_.steps(), conclusion_.log()});
    }
    return answer;
  }

  caf::typed_response_promise<LogExtent> follow(AwaitLog request) {
    auto answer = promise<LogExtent>();
    followers_.emplace(++last_follower_, Follower{request, answer});
    ask_writer_for(last_follower_);
    if (followers_.size() > follower_limit) {
      followers_.extract(followers_.begin()).mapped().answer.deliver(LogExtent{});
    }
    return answer;
  }

  void ask_writer_for(std::uint64_t number) {
    const AwaitLog request = followers_.at(number).request;
    ask(writers_[StreamKind::log], request, [this, number, request](LogExtent extent) {
      if (std::exchange(extent.is_final, false) && request.offset >= extent.readable) {
        return;  // This follower has it all, and waits for the result to be committed.
      }
      if (auto follower = followers_.extract(number)) {
        follower.mapped().answer.deliver(extent);
      }
    });
  }

  std::string doing() const override {
    switch (phase_) {
      case Phase::assigning:
        return "preparing its assignment";
      case Phase::fetching:
        return "fetching its inputs from the bucket";
      case Phase::running:
        return fmt::format("running on {}", agent());
      case Phase::sealing:
        return has_only_log() ? "waiting for its log to be durable"
                              : "waiting for its log and artifacts to be durable";
      case Phase::verifying:
        return "verifying its artifacts";
      case Phase::closing:
        break;
    }
    return "waiting for its result to be committed";
  }

  nlohmann::json state() const override {
    return {{"job", name().job},         {"number", name().number}, {"stage", name().stage},
            {"attempt", name().attempt}, {"agent", agent()},        {"id", to_number(id())}};
  }

  Core core_;
  BuildActor build_;
  AttemptOrder order_;
  bool is_first_;
  SessionActor session_;
  Inputs inputs_;  ///< Held, so that they stay on this disk.
  Writers writers_;
  std::vector<StreamKind> unsealed_;
  Phase phase_ = Phase::assigning;
  Conclusion conclusion_;
  std::map<std::uint64_t, Follower> followers_;
  std::uint64_t last_follower_ = 0;
};

}  // namespace

AttemptActor spawn_attempt(const Place& place, const Core& core, const BuildActor& build,
                           const AttemptOrder& order, bool is_first) {
  return spawn<Attempt>(place, order.assignment.name.text(), core, build, order, is_first);
}

}  // namespace drover
