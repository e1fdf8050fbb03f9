// The keeper: one small process that runs one attempt's steps, so that they outlive the agent.
// It has no actors, and one thread besides that of a build's mirrors.

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>

#include "actors/agent/agent_node.hpp"
#include "actors/agent/keeper/collection.hpp"
#include "actors/agent/keeper/isolation/podman.hpp"
#include "actors/agent/keeper/stage_outputs.hpp"
#include "actors/agent/keeper/steps.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/agent/shared_workspace.hpp"
#include "actors/agent/workspaces.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// The least time that the `finally` steps get, where there is a limit at all.
constexpr Duration finally_allowance = 5min;

class Keeper {
 public:
  Keeper(BuildFolder folder, Plan plan)
      : folder_(std::move(folder)),
        plan_(std::move(plan)),
        job_(work_of(plan_)),
        output_(folder_.spool(), plan_.spool_limit, job_.log_limit, plan_.assignment.secrets),
        processes_(plan_.open_file_limit),
        reserve_(folder_, job_.step_count(), !plan_.assignment.outputs.empty()),
        loop_(folder_, plan_, job_, output_, processes_, reserve_) {}

  void run() {
    output_.add_line(opening_line(plan_.assignment.name));
    output_.say(fmt::format("Running on {} in {}", plan_.agent, plan_.workspace.string()));
    if (job_.sandbox != Confinement::none) {
      output_.say(job_.sandbox == Confinement::offline ? "Using a sandbox, with no network"
                                                       : "Using a sandbox");
    }
    loop_.read_orders();
    if (const auto prepared = result_of([&] { return enter_workspace(); }); !prepared) {
      progress_.outcome = Outcome::fault(std::string(workspace_fault) + prepared.error().what());
    } else if (!prepared.value()) {
      progress_.outcome = Outcome::lost(
          fmt::format("agent {} no longer has the build's shared workspace", plan_.agent));
    } else if (const auto secret = missing_secret()) {
      progress_.outcome = Outcome::fault(
          fmt::format("the secret {0} is not set, or the master's secrets.key doesn't open it; "
                      "`{1}` sets it",
                      *secret, command_to_set(secret_id(job_.team, *secret))));
    } else if (const auto supplied = result_of([&] { await_supplies(); }); !supplied) {
      progress_.outcome = Outcome::fault(supplied.error().what());
    } else if (loop_.interruption()) {
      progress_.outcome = loop_.interruption();
    } else {
      run_steps();
      run_finally_steps();
      if (!loop_.is_overdue()) {
        must([&] { steps_->end_preparations(); });
      }
    }
    close();
  }

 private:
  bool is_shared() const { return plan_.assignment.workspace.slot != 0; }

  /// False if it should hold the files of earlier stages, and doesn't.
  bool enter_workspace() {
    const auto set_aside = is_shared() ? enter_shared_workspace(plan_, job_.clean)
                                       : prepare_workspace(plan_.workspace, job_.clean);
    std::ranges::for_each(set_aside.value_or(std::vector<SetAside>()),
                          std::bind_front(&Keeper::mention, this));
    return set_aside.has_value();
  }

  void mention(const SetAside& tree) {
    output_.say(fmt::format("Set aside as {}: {}", tree.path.string(), tree.why));
  }

  std::optional<std::string> missing_secret() const {
    for (const std::string& name : job_.secrets) {
      if (!plan_.assignment.secrets.contains(name)) {
        return name;
      }
    }
    return std::nullopt;
  }

  void await_supplies() {
    loop_.set_time_limit(job_.timeout);
    if (is_shared() && job_.sandbox != Confinement::none) {
      await_turn_in_workspace();
    }
    if (!job_.image.empty()) {
      claim_ = Podman(plan_, job_).claim();
    }
    if (!job_.tools.empty()) {
      output_.say(fmt::format("Setting up the tools: {}", fmt::join(job_.tools, ", ")));
    }
    steps_.emplace(
        Steps::Parts{folder_, plan_, job_, output_, processes_, loop_, collection_, progress_});
  }

  /// The checkout of the source has credentials and the network, which steps of another stage could
  /// take by changing the clone meanwhile. So a stage that makes one has the workspace to itself.
  void await_turn_in_workspace() {
    const bool is_alone = std::ranges::any_of(job_.steps_of_kind<GitStep>(), &GitStep::is_source);
    turn_.emplace(plan_.workspace, O_RDONLY | O_DIRECTORY);
    const auto is_waiting = [&] {
      return ::flock(turn_->fd(), (is_alone ? LOCK_EX : LOCK_SH) | LOCK_NB) != 0 &&
             !loop_.interruption();
    };
    if (is_waiting()) {
      output_.say("Waiting for another stage to leave the shared workspace");
      while (is_waiting()) {
        loop_.wait(20ms);
      }
    }
  }

  void run_steps() {
    Outcome outcome;
    for (std::uint32_t index = 0;
         index < job_.steps.size() && outcome.result == BuildResult::success; ++index) {
      outcome = steps_->run(index);
    }
    progress_.outcome = outcome;
  }

  /// Each of them runs whatever became of the one before, unless they are interrupted themselves.
  void run_finally_steps() {
    if (job_.timeout || loop_.interruption()) {
      loop_.set_time_limit(std::max(job_.timeout.value_or(finally_allowance), finally_allowance));
    }
    loop_.begin_finally();
    if (!job_.finally.empty()) {
      reserve_.release_half();  // They may be what makes room.
    }
    for (auto index = static_cast<std::uint32_t>(job_.steps.size());
         index < job_.step_count() && !loop_.interruption(); ++index) {
      const Outcome outcome = steps_->run(index);
      if (progress_.outcome->result == BuildResult::success) {
        progress_.outcome = outcome;
      }
    }
  }

  /// If it throws, that fails an attempt which had passed.
  void must(const std::function<void()>& task) {
    const auto done = result_of(task);
    if (!done && has_passed(progress_.outcome->result)) {
      progress_.outcome = loop_.reason_to_end().value_or(Outcome::fault(done.error().what()));
    }
  }

  void clear_containers() {
    const auto cleared = result_of([&] {
      const Podman podman(plan_, job_);
      podman.remove();
      processes_.forget_container();
      loop_.end_processes();  // What git has left outside.
      claim_.reset();
      podman.reclaim_files();
    });
    if (!cleared) {
      output_.say(fmt::format("The agent {}", cleared.error().what()));
    }
    cleared.value();
  }

  void close() {
    steps_.reset();
    if (!job_.leave_running) {
      loop_.end_processes();
    }
    if (!job_.image.empty()) {
      must([&] { clear_containers(); });
    }
    processes_.end_sandbox();
    turn_.reset();
    if (!progress_.steps.empty()) {
      // A step may have removed it. The next stage must not take that for a loss, and the sweeper
      // finds what lies beside it only through it.
      result_of([&] { fs::create_directories(plan_.workspace); });
    }
    if (!job_.leave_running && !is_shared()) {
      const auto left =
          result_of([&] { return discard_tree(temporary_folder_of(plan_.workspace)); });
      if (left && left.value()) {
        mention(*left.value());
      }
    }
    if (!plan_.assignment.name.stage.empty() && !progress_.steps.empty()) {
      must([&] {
        progress_.outputs = read_outputs(folder_.outputs(), plan_.assignment,
                                         std::bind_front(&BuildOutput::say, &output_));
      });
    }
    if (!job_.tests.empty() && !progress_.steps.empty()) {
      keep_tests();
    }
    if (!job_.artifacts.empty() && !progress_.steps.empty()) {
      must([&] { keep_artifacts(); });
    }
    if (output_.passed_limit() && has_passed(progress_.outcome->result)) {
      progress_.outcome = log_limit_outcome(job_);
    }
    finish_log();
    publish_result();
    if (job_.leave_running && processes_.any_left()) {
      output_.leave_drain();
    }
  }

  void finish_log() {
    Outcome& outcome = *progress_.outcome;
    outcome.why = output_.masked(outcome.why);
    if (output_.waits_for_disk() && outcome.result != BuildResult::success) {
      outcome.why +=
          fmt::format("; its output waited for room on the full disk of agent {}", plan_.agent);
    }
    output_.say(fmt::format("Finished: {}{}", name_of(outcome.result),
                            outcome.why.empty() ? "" : " (" + outcome.why + ")"));
    // A full spool is waited out: it has room again when the master is back, as the result needs
    // too.
    loop_.wait_until([&] {
      return !output_.is_stalled() ||
             (output_.waits_for_disk() && !reserve_.release() && loop_.is_overdue());
    });
    if (output_.is_stalled()) {
      outcome = Outcome::lost(fmt::format(
          "the disk of agent {} is full, so the log is incomplete; the steps had ended in {}",
          plan_.agent, name_of(outcome.result)));
    }
    progress_.log_size = output_.size();
  }

  void publish_result() {
    const auto is_written = [&] {
      return result_of([&] { folder_.write_progress(progress_); }) ||
             result_of([&] { reserve_.write_result(progress_); });
    };
    while (!is_written() && fs::exists(folder_.path()) && !loop_.is_dismissed() &&
           !loop_.is_overdue()) {
      loop_.wait(500ms);
    }
    loop_.wake_agent(wake_for_progress);
  }

  void keep_artifacts() {
    if (const auto kept =
            result_of([&] { collection_.collect_artifacts(progress_.artifacts_size); });
        !kept) {
      output_.say(fmt::format("No artifacts are kept: {}", kept.error().what()));
      throw Error(kept.error().kind(),
                  fmt::format("cannot collect its artifacts: {}", kept.error().what()));
    }
  }

  void keep_tests() {
    const auto collected =
        result_of([&] { return collection_.collect_tests(progress_.report_size); });
    const auto [counts, fault, has_no_report] =
        collected ? collected.value()
                  : CollectedTests{.fault = fmt::format("cannot collect its tests: {}",
                                                        collected.error().what())};
    const std::string failures =
        fmt::format("{} of {} tests failed", counts.failed, counts.total());
    Outcome& outcome = *progress_.outcome;
    if (outcome.result == BuildResult::success && (counts.failed > 0 || !fault.empty())) {
      outcome = (collected ? std::nullopt : loop_.reason_to_end())
                    .value_or(Outcome::unstable(counts.failed == 0 ? fault
                                                : fault.empty()    ? failures
                                                                   : failures + ", and " + fault));
    } else if (outcome.result == BuildResult::failure && counts.failed > 0) {
      outcome.why = failures + ", and " + outcome.why;
    }
  }

  BuildFolder folder_;
  Plan plan_;
  Job job_;
  BuildOutput output_;
  BuildProcesses processes_;
  Reserve reserve_;
  KeeperLoop loop_;
  KeeperProgress progress_;
  Collection collection_{folder_, plan_, job_, output_, loop_};
  std::optional<File> turn_;
  std::optional<File> claim_;
  std::optional<Steps> steps_;
};

}  // namespace

int run_keeper(const std::string& build_folder) {
  const BuildFolder folder(build_folder);
  const auto ran = result_of([&] {
    Plan plan = folder.read_plan().value();
    plan.assignment.secrets = take_secrets_from(STDIN_FILENO);
    Keeper(folder, std::move(plan)).run();
  });
  if (!ran) {
    result_of([&] { replace_file(folder.failure(), ran.error().what()); });
  }
  return ran ? 0 : 1;
}

}  // namespace drover
