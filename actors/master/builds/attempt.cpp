// The attempt actor: one run on one agent, from its assignment to its end. The order is the
// promise:
//
//   commit the assignment → send it → the steps end → its streams are durable →
//   the artifacts are verified → the build commits the result → let the agent forget
//
// A restarted actor begins again at the top. Each phase is safe to repeat.

#include <fmt/core.h>

#include "actors/master/builds/conclusion.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/streams/artifacts/archive.hpp"
#include "actors/streams/stream_actors.hpp"

namespace drover {
namespace {

constexpr std::size_t follower_limit = 100'000;
constexpr Duration disk_retry_delay = std::chrono::seconds(5);

GrantBlobs grant_for(const BuildRecord& build, const Job& job) {
  GrantBlobs grant{
      .attempt = build.attempt.id, .tools = build.tools, .mirrors = job.mirrors, .job = job.name};
  for (std::size_t index = 0; index < job.step_count(); ++index) {
    if (const auto* java = std::get_if<JavaStep>(&job.step(index))) {
      grant.class_paths.push_back(java->class_path);
      grant.mains.push_back(java->main);
    }
  }
  return grant;
}

/// Leaves a verified archive or none, and says what was wrong with it. Throws if the disk fails.
std::string settle_artifacts(const LogStore& store, const BuildName& build, bool is_whole) {
  std::string fault;
  try {
    if (is_whole) {
      verify_archive(store.file_of(build, StreamKind::artifacts));
      return "";
    }
  } catch (const Error& error) {
    fault = error.what();
  }
  store.remove_artifacts(build);
  return fault;
}

class Attempt : public StoreClient<AttemptActor> {
 public:
  static constexpr auto kind = "attempt";

  Attempt(Self self, Core core, BuildActor build, Placement placement)
      : StoreClient(self),
        core_(std::move(core)),
        build_(std::move(build)),
        placement_(std::move(placement)) {
    ask(core_.membership, UseAgent{placement_, handle()}, [this](const UseSession& answer) {
      session_ = answer.session;
      insist(core_.store, store::StartAttempt{placement_, core_.context->settings.home},
             [this](Start start) { begin(std::move(start)); });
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
                    [this](Unsent) {
                      if (announcements_ == 1) {  // Or else the session may have sent a later one.
                        close(Unsent{});
                      }
                    },
                    [this](const UseSession& news) {
                      session_ = news.session;
                      announce();
                    },
                    [this](const CancelBuild& request) {
                      cancelled_by_ = request.by;
                      tell_build();
                      announce();
                    },
                    [this](GetProgress) { return progress(); },
                    [this](AwaitLog request) { return follow(request); });
  }

 private:
  enum class Phase { assigning, running, sealing, verifying, closing };

  struct Follower {
    AwaitLog request;
    caf::typed_response_promise<LogExtent> answer;
  };

  void begin(Start start) {
    if (!start.build) {
      if (start.has_run) {
        close(Conclude{});
      } else {
        close(Misplaced{});
      }
      return;
    }
    phase_ = Phase::running;
    record_ = std::move(*start.build);
    definition_ = std::move(start.definition);
    job_ = std::move(start.job);
    secrets_ = std::move(start.secrets);
    is_first_ = start.is_first;
    began_ = start.began;
    cancelled_by_ = record_.cancelled_by;
    conclusion_.note_stored(StreamKind::log, record_.attempt.log);
    unsealed_ = streams_of(job_);
    for (const StreamKind stream : unsealed_) {
      supervise([this, stream] { return start_writer(stream); },
                [this, stream](bool) { writers_[stream] = nullptr; });
    }
    tell_build();
  }

  LogWriterActor start_writer(StreamKind stream) {
    writers_[stream] = spawn_writer(below(), stream, core_.context->logs, record_.name,
                                    record_.attempt.log.policy, job_.log_limit);
    // The first Assign must name every writer. A later one only renews them.
    if (!is_first_ || stream == streams_of(job_).back()) {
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

  void tell_build() { send(build_, AttemptStatus{conclusion_.steps().size(), cancelled_by_}); }

  /// Tells the session what its agent should hold.
  void announce() {
    if (phase_ != Phase::running && phase_ != Phase::sealing) {
      return;
    }
    if (!session_) {
      if (is_first_) {
        close(Unsent{});
      } else {
        abandon(fmt::format("agent {} was removed", placement_.agent));
      }
      return;
    }
    const Assignment assignment{placement_.id,      record_.name, definition_,  record_.parameters,
                                core_.context->url, secrets_,     record_.tools};
    ++announcements_;
    send(session_, Expect{handle(),
                          {assignment, writers_, cancelled_by_},
                          grant_for(record_, job_),
                          record_.attempt.ledger,
                          std::exchange(is_first_, false)});
  }

  void take(const Report& report) {
    if (phase_ == Phase::running) {
      conclusion_.note_steps(report.steps, job_.step_count());
      tell_build();
      if (report.ended) {
        end(report);
      }
    } else if (report.ended) {
      settle_for(report.log_size, report.artifacts_size,
                 fmt::format("agent {} lost its spool", placement_.agent));
    }
  }

  void abandon(const std::string& why) {
    if (phase_ == Phase::running) {
      end({.outcome = Outcome::lost(why + "; the log may be incomplete")});
    } else {
      settle_for({}, {}, why);
    }
  }

  void settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why) {
    if (phase_ == Phase::sealing && conclusion_.settle_for(log_size, archive_size, why)) {
      seal();
    }
  }

  void end(const Report& report) {
    phase_ = Phase::sealing;
    conclusion_.note_end(report);
    send(core_.scheduler, ExecutorFreed{placement_.id});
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
    if (unsealed_.empty() && job_.artifacts.empty()) {
      finish();
    } else if (unsealed_.empty()) {
      phase_ = Phase::verifying;
      verify_artifacts();
    }
  }

  void verify_artifacts() {
    offload(
        node().syncs,
        [store = core_.context->logs, name = record_.name,
         is_whole = conclusion_.has_whole_archive()] {
          return settle_artifacts(*store, name, is_whole);
        },
        [this](const Result<std::string>& fault) {
          if (fault) {
            conclusion_.note_verdict(fault.value());
            finish();
          } else {
            report_warning("the artifacts of {} are held up: {}", record_.name.text(),
                           fault.error().what());
            after(disk_retry_delay, [this] { verify_artifacts(); });
          }
        });
  }

  void finish() {
    Ending ending = conclusion_.ending();
    ending.began = began_;
    close(Conclude{std::move(ending)});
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
        return "committing its assignment";
      case Phase::running:
        return fmt::format("running on {}", placement_.agent);
      case Phase::sealing:
        return job_.artifacts.empty() ? "waiting for its log to be durable"
                                      : "waiting for its log and artifacts to be durable";
      case Phase::verifying:
        return "verifying its artifacts";
      case Phase::closing:
        break;
    }
    return "waiting for its result to be committed";
  }

  nlohmann::json state() const override {
    return {{"job", placement_.name.job},
            {"number", placement_.name.number},
            {"agent", placement_.agent},
            {"id", to_number(placement_.id)}};
  }

  Core core_;
  BuildActor build_;
  Placement placement_;
  SessionActor session_;
  Writers writers_;
  std::vector<StreamKind> unsealed_;
  Phase phase_ = Phase::assigning;
  BuildRecord record_;
  std::string definition_;
  Job job_;
  Variables secrets_;
  bool is_first_ = false;
  std::uint64_t announcements_ = 0;
  SteadyStart began_;
  std::string cancelled_by_;
  Conclusion conclusion_;
  std::map<std::uint64_t, Follower> followers_;
  std::uint64_t last_follower_ = 0;
};

}  // namespace

AttemptActor spawn_attempt(const Place& place, const Core& core, const BuildActor& build,
                           const Placement& placement) {
  return spawn<Attempt>(place, placement.name.text(), core, build, placement);
}

}  // namespace drover
