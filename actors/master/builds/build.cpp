// The build actor: one build, from its assignment to its end. The order is the promise:
//
//   commit the assignment → send it → the steps end → the log is durable →
//   the artifacts are durable and verified → commit the result → let the agent forget
//
// A restarted actor begins again at the top. Each stage is safe to repeat.

#include <fmt/core.h>

#include "actors/artifacts/archive.hpp"
#include "actors/logs/log_actors.hpp"
#include "actors/master/builds/conclusion.hpp"
#include "actors/master/master_actors.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/meters.hpp"

namespace drover {
namespace {

constexpr std::size_t follower_limit = 100'000;
constexpr Duration disk_retry_delay = std::chrono::seconds(5);

GrantBlobs grant_for(const BuildRecord& build, const Job& job) {
  GrantBlobs grant{
      .build = build.id, .tools = build.tools, .mirrors = job.mirrors, .job = job.name};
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
      verify_archive(store.file_of(build, Cargo::artifacts));
      return "";
    }
  } catch (const Error& error) {
    fault = error.what();
  }
  store.remove_artifacts(build);
  return fault;
}

class Build : public StoreClient<BuildActor> {
 public:
  static constexpr auto kind = "build";

  Build(Self self, Core core, Placement placement)
      : StoreClient(self), core_(std::move(core)), placement_(std::move(placement)) {
    ask(core_.membership, UseAgent{placement_, handle()}, [this](const UseSession& answer) {
      session_ = answer.session;
      insist(core_.store, store::StartBuild{placement_, core_.context->settings.home},
             [this](Start start) { begin(std::move(start)); });
    });
  }

  Behavior behavior() override {
    return handlers([this](const Report& report) { take(report); },
                    [this](const Abandon& news) { abandon(news.why); },
                    [this](Unsent) { requeue(); },
                    [this](const UseSession& news) {
                      session_ = news.session;
                      announce();
                    },
                    [this](const CancelBuild& request) {
                      cancelled_by_ = request.by;
                      announce();
                    },
                    [this](GetProgress) { return progress(); },
                    [this](AwaitLog request) { return follow(request); });
  }

 private:
  enum class Stage { assigning, running, sealing, verifying, closing };

  struct Follower {
    AwaitLog request;
    caf::typed_response_promise<LogExtent> answer;
  };

  void begin(Start start) {
    if (!start.build) {
      leave(start.has_run, start.sequels);
      return;
    }
    stage_ = Stage::running;
    record_ = std::move(*start.build);
    definition_ = std::move(start.definition);
    job_ = std::move(start.job);
    secrets_ = std::move(start.secrets);
    is_first_ = start.is_first;
    began_ = start.began;
    cancelled_by_ = record_.cancelled_by;
    conclusion_.note_log(record_.log);
    if (!job_.artifacts.empty()) {
      supervise([this] { return start_artifact_writer(); },
                [this](bool) { artifact_writer_ = nullptr; });
    }
    supervise([this] { return start_writer(); }, [this](bool) { writer_ = nullptr; });
  }

  LogWriterActor start_writer() {
    writer_ = spawn_log_writer(below(), core_.context->logs, record_.name, record_.log.policy,
                               job_.log_limit);
    announce();
    if (stage_ == Stage::sealing) {
      seal();
    }
    for (const auto& entry : followers_) {
      ask_writer_for(entry.first);
    }
    return writer_;
  }

  LogWriterActor start_artifact_writer() {
    artifact_writer_ =
        spawn_artifact_writer(below(), core_.context->logs, record_.name, archive::size_limit);
    if (writer_) {  // Or else its start will do both.
      announce();
      if (stage_ == Stage::sealing) {
        seal();
      }
    }
    return artifact_writer_;
  }

  /// Tells the session what its agent should hold.
  void announce() {
    if (stage_ != Stage::running && stage_ != Stage::sealing) {
      return;
    }
    if (!session_) {
      if (is_first_) {
        requeue();
      } else {
        abandon(fmt::format("agent {} was removed", placement_.agent));
      }
      return;
    }
    const Assignment assignment{record_.id,         record_.name, definition_,  record_.parameters,
                                core_.context->url, secrets_,     record_.tools};
    send(session_, Expect{handle(),
                          {assignment, writer_, cancelled_by_, artifact_writer_},
                          grant_for(record_, job_),
                          record_.ledger,
                          std::exchange(is_first_, false)});
  }

  void take(const Report& report) {
    if (stage_ == Stage::running) {
      conclusion_.note_steps(report.steps, job_.step_count());
      if (report.ended) {
        end(report);
      }
    } else if (report.ended) {
      settle_for(report.log_size, report.artifacts_size,
                 fmt::format("agent {} lost its spool", placement_.agent));
    }
  }

  void abandon(const std::string& why) {
    if (stage_ == Stage::running) {
      end({.outcome = Outcome::lost(why + "; the log may be incomplete")});
    } else {
      settle_for({}, {}, why);
    }
  }

  void settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why) {
    if (stage_ == Stage::sealing && conclusion_.settle_for(log_size, archive_size, why)) {
      seal();
    }
  }

  void end(const Report& report) {
    stage_ = Stage::sealing;
    conclusion_.note_end(report);
    send(core_.scheduler, ExecutorFreed{record_.id});
    seal();
  }

  void seal() {
    ask(writer_, SealLog{conclusion_.awaited_log()}, [this](const LogStatus& log) {
      if (stage_ != Stage::sealing) {
        return;
      }
      conclusion_.note_log(log);
      if (job_.artifacts.empty()) {
        finish();
      } else {
        seal_artifacts();
      }
    });
  }

  void seal_artifacts() {
    ask(artifact_writer_, SealLog{conclusion_.awaited_archive()}, [this](const LogStatus& archive) {
      if (stage_ == Stage::sealing) {
        stage_ = Stage::verifying;
        conclusion_.note_archive(archive);
        verify_artifacts();
      }
    });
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
    stage_ = Stage::closing;
    Ending ending = conclusion_.ending();
    ending.began = began_;
    insist(core_.store, store::FinishBuild{record_.id, ending, core_.context->settings.log_policy},
           [this, result = ending.outcome.result](const std::vector<QueuedBuild>& sequels) {
             meters().results.add(name_of(result));
             leave(true, sequels);
           });
  }

  void requeue() {
    stage_ = Stage::closing;
    insist(core_.store, store::RequeueBuild{record_.id},
           [this](const std::optional<QueuedBuild>& again) {
             leave(false, again ? std::vector{*again} : std::vector<QueuedBuild>());
           });
  }

  void leave(bool has_run, const std::vector<QueuedBuild>& to_queue) {
    send(core_.membership, LeaveAgent{placement_, has_run});
    send(core_.scheduler, ExecutorFreed{placement_.id, has_run});
    for (const QueuedBuild& build : to_queue) {
      send(core_.scheduler, build);
    }
    for (auto& [number, follower] : followers_) {
      follower.answer.deliver(LogExtent{});  // They ask again, and find the build in the store.
    }
    quit();
  }

  caf::typed_response_promise<Progress> progress() {
    auto answer = promise<Progress>();
    if (writer_) {
      ask(writer_, GetLog{}, [this, answer](const LogStatus& log) mutable {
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
    ask(writer_, request, [this, number, request](LogExtent extent) {
      if (std::exchange(extent.is_final, false) && request.offset >= extent.readable) {
        return;  // This follower has it all, and waits for the result to be committed.
      }
      if (auto follower = followers_.extract(number)) {
        follower.mapped().answer.deliver(extent);
      }
    });
  }

  std::string doing() const override {
    switch (stage_) {
      case Stage::assigning:
        return "committing its assignment";
      case Stage::running:
        return fmt::format("running on {}", placement_.agent);
      case Stage::sealing:
        return job_.artifacts.empty() ? "waiting for its log to be durable"
                                      : "waiting for its log and artifacts to be durable";
      case Stage::verifying:
        return "verifying its artifacts";
      case Stage::closing:
        break;
    }
    return "committing its result";
  }

  nlohmann::json state() const override {
    return {{"job", placement_.name.job},
            {"number", placement_.name.number},
            {"agent", placement_.agent},
            {"steps_done", conclusion_.steps().size()},
            {"cancelled_by", cancelled_by_}};
  }

  Core core_;
  Placement placement_;
  SessionActor session_;
  LogWriterActor writer_;
  LogWriterActor artifact_writer_;
  Stage stage_ = Stage::assigning;
  BuildRecord record_;
  std::string definition_;
  Job job_;
  Variables secrets_;
  bool is_first_ = false;
  SteadyStart began_;
  std::string cancelled_by_;
  Conclusion conclusion_;
  std::map<std::uint64_t, Follower> followers_;
  std::uint64_t last_follower_ = 0;
};

}  // namespace

BuildActor spawn_build(const Place& place, const Core& core, const Placement& placement) {
  return spawn<Build>(place, placement.name.text(), core, placement);
}

}  // namespace drover
