#include "actors/agent/runner/keepers.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <csignal>
#include <set>
#include <tuple>

#include "actors/agent/keeper/isolation/podman.hpp"
#include "actors/agent/secrets.hpp"
#include "actors/agent/workspaces.hpp"
#include "actors/jvm/launcher_protocol.hpp"
#include "actors/node/errands/bundle.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/trees.hpp"
#include "actors/streams/spool/spool_reader.hpp"
#include "config/jobs/job_file.hpp"

namespace drover {
namespace {

void alert(const BuildFolder& folder) { poke(open_named_pipe(folder.control(), O_RDWR)); }

/// The file is for a keeper that has yet to start, and says who. A full disk may refuse it.
void give_order(const BuildFolder& folder, const fs::path& file, const std::string& by,
                char order) {
  const bool is_written = result_of([&] { replace_file(file, by); }) ||
                          result_of([&] { const File marker(file, O_WRONLY | O_CREAT); });
  const Fd control = open_named_pipe(folder.control(), O_RDWR);
  std::ignore = ::write(control.get(), is_written ? "." : &order, 1);
}

void answer_once(const BuildFolder& folder, const fs::path& answer, const fs::path& refusal,
                 const Result<std::string>& content) {
  if (!fs::exists(answer)) {
    replace_file(content ? answer : refusal, content ? content.value() : content.error().what(),
                 0600);
  }
  alert(folder);
}

/// drover works without its small companion, only more slowly.
Command lightest_keeper(const fs::path& program) {
  if (const auto& bundle = running_bundle()) {
    return {bundle_command(*bundle,
                           fs::exists(*bundle / "drover-keeper") ? "drover-keeper" : "drover")};
  }
  boost::system::error_code replaced;
  const fs::path companion = fs::canonical(program, replaced).parent_path() / "drover-keeper";
  return {.arguments = {"drover"},
          .program = !replaced && fs::exists(companion) ? companion : program};
}

/// With no keeper above them, a build's processes can be known only by their environment, or by
/// sharing a session with one that still has it.
void kill_strays(const Plan& plan) {
  Variables variables = identifying_variables(plan);
  std::multimap<pid_t, pid_t> by_session;
  std::set<pid_t> sessions;
  for (const auto& entry : fs::directory_iterator("/proc")) {
    const auto pid = static_cast<pid_t>(std::strtol(entry.path().filename().c_str(), nullptr, 10));
    const pid_t session = pid > 0 ? ::getsid(pid) : -1;
    const auto environment = result_of([&] { return '\0' + read_file(entry.path() / "environ"); });
    const auto has = [&](const char* name) {
      const std::string variable = fmt::format("{0}{1}={2}{0}", '\0', name, variables.at(name));
      return environment.value().find(variable) != std::string::npos;
    };
    by_session.emplace(session, pid);
    if (session > 0 && environment && has("BUILD_URL") &&
        has(plan.assignment.name.stage.empty() ? "WORKSPACE" : "STAGE_OUTPUT")) {
      sessions.insert(session);
    }
  }
  for (const auto& [session, pid] : by_session) {
    if (sessions.contains(session) && !is_shared_by_podman(pid)) {
      ::kill(pid, SIGKILL);
    }
  }
}

void clear_containers(const Plan& plan) {
  const auto cleared = result_of([&] {
    if (const Job job = work_of(plan); !job.image.empty()) {
      const Podman podman(plan, job);
      podman.remove();
      podman.reclaim_files();
    }
  });
  if (!cleared) {
    report_warning("{}: {}", plan.assignment.name.text(), cleared.error().what());
  }
}

class KeeperProcesses final : public Keepers {
 public:
  KeeperProcesses(const AgentHome& home, fs::path program)
      : home_(home), program_(std::move(program)) {}

  Holdings holdings() override { return home_.holdings(); }

  KeeperHandle start_or_find(Plan plan, const std::string& cancelled_by) override {
    const BuildFolder folder = home_.build(plan.assignment.id);
    if (!fs::create_directory(folder.path())) {
      return {open_named_pipe(folder.wake(), O_RDONLY), 0,
              folder.read_plan().value_or(plan).workspace};
    }
    if (usable_workspace(plan.workspace, true) != plan.workspace) {
      plan.workspace =
          usable_workspace(plan.workspace, plan.assignment.workspace.starts_clean ||
                                               parse_definition(plan.assignment.definition).clean);
    }
    folder.write_plan(plan);
    sync_folder(folder.path().parent_path());
    if (!cancelled_by.empty()) {
      cancel(plan.assignment.id, cancelled_by);
    }
    const Fd keepers_end = open_named_pipe(folder.wake(), O_RDWR);
    const Fd secrets = secrets_for_keeper(plan.assignment.secrets);
    KeeperHandle keeper{open_named_pipe(folder.wake(), O_RDONLY), 0, plan.workspace};
    Command command = lightest_keeper(program_);
    command.arguments.insert(command.arguments.end(), {"keeper", folder.path().string()});
    command.environment = inherited_environment();
    command.folder = "/";
    command.input = secrets.get();
    command.extra = keepers_end.get();
    keeper.child = start_process(command);
    return keeper;
  }

  KeeperProgress progress(AttemptId id) override { return home_.build(id).read_progress(); }

  void cancel(AttemptId id, const std::string& by) override {
    const BuildFolder folder = home_.build(id);
    give_order(folder, folder.cancel(), by, order_to_cancel);
  }

  void renew_lease(AttemptId id) override {
    std::ignore =
        ::write(open_named_pipe(home_.build(id).control(), O_RDWR).get(), &order_to_renew, 1);
  }

  void dismiss(AttemptId id) override {
    const BuildFolder folder = home_.build(id);
    give_order(folder, folder.discard(), "", order_to_discard);
    cancel(id, "the master");
  }

  KeeperProgress settle(const Plan& plan, pid_t child) override {
    if (child != 0) {
      wait_for_process(child);
    }
    const BuildFolder folder = home_.build(plan.assignment.id);
    KeeperProgress progress = folder.read_progress();
    const ByteOffset spooled = spool_end(folder.spool());
    const auto is_spooled = [&](StreamKind kind) {
      return progress.sizes()[kind] == ByteOffset{} ||
             progress.sizes()[kind] <= spool_end(folder.spool_of(kind));
    };
    if (progress.outcome && progress.log_size && std::ranges::all_of(stream_kinds, is_spooled)) {
      return progress;
    }
    if (!plan.workspace.empty()) {
      kill_strays(plan);
      clear_containers(plan);
    }
    const auto failure = read_file_if_exists(folder.failure());
    const std::string why =
        failure ? "its keeper process failed: " + *failure
                : "its keeper process vanished, as it does when the machine restarts";
    return {.steps = progress.steps,
            .outcome = Outcome::lost(why + "; the log may be incomplete"),
            .log_size = spooled};
  }

  void remove(AttemptId id) override { discard_tree(home_.build(id).path()); }

 private:
  const AgentHome& home_;
  fs::path program_;
};

}  // namespace

std::unique_ptr<Keepers> keeper_processes(const AgentHome& home, const fs::path& program) {
  return std::make_unique<KeeperProcesses>(home, program);
}

void answer_java_step(const BuildFolder& folder, std::uint32_t step,
                      const Result<JavaLaunch>& launch) {
  answer_once(folder, folder.launch(step), folder.refusal(step),
              result_of([&] { return write_java_launch(launch.value()); }));
}

void answer_for_tools(const BuildFolder& folder, const Result<ToolsReady>& ready) {
  folder.supplies().create();
  answer_once(folder, folder.supplies().ready(), folder.supplies().refusal(),
              result_of([&] { return ready.value().java_options; }));
}

void answer_for_inputs(const BuildFolder& folder, const Result<InputsReady>& ready) {
  answer_once(folder, folder.inputs(), folder.inputs_refusal(), result_of([&] {
                std::string text;
                for (const std::string& file : ready.value().files) {
                  text += file + '\0';
                }
                return text;
              }));
}

void announce_commits(const BuildFolder& folder, const Variables& commits) {
  folder.write_commits(commits);
  alert(folder);
}

}  // namespace drover
