#include "actors/agent/keeper/isolation/podman.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <fcntl.h>
#include <sys/file.h>
#include "actors/agent/workspaces.hpp"
#include "actors/platform/capture.hpp"
#include "actors/platform/hash.hpp"
#include "config/image_reference.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Words = std::vector<std::string>;

constexpr std::size_t name_digits = 12;
constexpr CaptureLimits clearing_limits{mebibyte, std::chrono::minutes(10)};

std::optional<fs::path> find_podman() {
  return find_program("podman", current_environment()["PATH"] + ":/usr/bin");
}

bool is_rootless() { return ::geteuid() != 0; }

void add(Words& words, const Words& more) { words.insert(words.end(), more.begin(), more.end()); }

/// A registry that is away fails only an image that was never pulled. The default limit of 2,048
/// threads is too few for a JVM's build.
Words words_to_run(const std::string& name) {
  return {"run",    "--detach", "--init",           "--name",       name,
          "--pull", "newer",    "--no-healthcheck", "--pids-limit", "-1"};
}

void run_to_its_end(const Command& command) {
  const Capture ran = capture(command, "", clearing_limits, StopSignal());
  if (ran.end == Capture::End::late || ran.status != 0) {
    throw Error(Error::Kind::unavailable,
                "cannot clear its containers away: " + ran.errors.substr(0, ran.errors.find('\n')));
  }
}

}  // namespace

Podman::Podman(const Plan& plan, const Job& job)
    : plan_(plan),
      job_(job),
      program_(find_podman().value_or("")),
      // One user may have several agents.
      name_(fmt::format("drover-{}-{}", to_number(plan.assignment.id),
                        Digest{sha256(plan.cache.string())}.hex().substr(0, name_digits))) {
  if (program_.empty()) {
    throw Error(Error::Kind::unavailable, container_trouble());
  }
}

bool Podman::has_own_network() const {
  return job_.sandbox == Confinement::offline || !job_.services.empty();
}

/// Without secrets, which podman would store.
std::string Podman::expanded(const std::string& text) const {
  Plan open = plan_;
  open.assignment.secrets.clear();
  return expand_variables(text, step_environment({}, open, job_, {}, {}));
}

std::string Podman::reference(const std::string& image) const {
  return full_image_reference(expanded(image));
}

/// With the build's variables, by which its agent finds what a dead keeper has left running.
Command Podman::command(Words words) const {
  // Its warnings about the machine would stand before the output of every step.
  words.insert(words.begin(), {program_.string(), "--log-level=error"});
  Environment environment = identifying_variables(plan_);
  environment.erase("PWD");
  environment.merge(inherited_environment());
  return {.arguments = std::move(words), .environment = std::move(environment), .folder = "/"};
}

Command Podman::start(const Sandbox::Layout& layout) const {
  Words words = words_to_run(name_);
  add(words, {"--interactive", "--entrypoint", "/bin/sh", "--user", "0:0", "--log-driver", "none",
              "--security-opt", "label=disable"});
  // Maven's images set it for their entry point, and Maven's wrapper would take it for a goal.
  add(words, {"--unsetenv", "MAVEN_CONFIG"});
  if (job_.sandbox != Confinement::none && !is_rootless()) {
    add(words, {"--cap-drop", "all", "--security-opt", "no-new-privileges"});
  }
  if (job_.sandbox == Confinement::offline || !has_own_network()) {
    add(words, {"--network", has_own_network() ? "none" : "host"});
  }
  for (const Service& service : job_.services) {
    add(words, {"--add-host", service.name + ":127.0.0.1"});
  }
  const auto show = [&](const fs::path& source, const fs::path& place, const char* mode) {
    if (fs::exists(place)) {
      add(words, {"--volume", fmt::format("{}:{}:{}", source.string(), place.string(), mode)});
    }
  };
  std::ranges::for_each(layout.readable, [&](const fs::path& path) { show(path, path, "ro"); });
  std::ranges::for_each(layout.blanked,
                        [&](const fs::path& path) { show("/dev/null", path, "ro"); });
  std::ranges::for_each(layout.writable, [&](const fs::path& path) { show(path, path, "rw"); });
  add(words, {reference(job_.image)});
  return command(words);
}

Command Podman::describe() const {
  return command({"container", "inspect", "--format",
                  R"({"pid": {{.State.Pid}}, "env": {{json .Config.Env}}})", name_});
}

Command Podman::execute() const {
  return command({"exec", "--interactive", "--preserve-fds", "1", name_, "/bin/sh"});
}

Command Podman::start(const Service& service) const {
  Words words = words_to_run(name_of(service));
  add(words,
      {"--network", "container:" + name_, "--log-driver", "k8s-file", "--log-opt", "max-size=10m"});
  if (job_.sandbox != Confinement::none && !is_rootless()) {  // Enough to become its own user.
    add(words, {"--cap-drop", "all", "--cap-add",
                "CHOWN,DAC_OVERRIDE,FOWNER,KILL,NET_BIND_SERVICE,SETGID,SETUID", "--security-opt",
                "no-new-privileges"});
  }
  for (const auto& [name, value] : service.environment) {
    add(words, {"--env", name + "=" + expanded(value)});
  }
  add(words, {reference(service.image)});
  for (const std::string& word : service.command) {
    words.push_back(expanded(word));
  }
  return command(words);
}

Command Podman::ask_if_ready(const Service& service) const {
  return command({"exec", name_of(service), "/bin/sh", "-c", service.ready});
}

Command Podman::ask_if_running(const Service& service) const {
  return command({"container", "inspect", "--format", "{{.State.Running}}", name_of(service)});
}

Command Podman::show_last_lines(const Service& service) const {
  return command({"logs", "--tail", "20", name_of(service)});
}

void Podman::remove() const {
  run_to_its_end(
      command({"rm", "--force", "--time", "0", "--volumes", "--ignore", "--depend", name_}));
}

File Podman::claim() const {
  fs::create_directories(lasting_folder_of(plan_.workspace));
  File folder(lasting_folder_of(plan_.workspace), O_RDONLY | O_DIRECTORY);
  ::flock(folder.fd(), LOCK_SH | LOCK_NB);
  return folder;
}

void Podman::reclaim_files() const {
  if (plan_.assignment.workspace.slot != 0 && !claim().try_lock()) {
    return;
  }
  Words words{"/usr/bin/env", "PATH=/usr/bin:/bin", "find"};
  for (const fs::path& folder :
       {plan_.workspace, temporary_folder_of(plan_.workspace), lasting_folder_of(plan_.workspace),
        plan_.output_file.parent_path()}) {
    if (fs::exists(folder)) {
      words.push_back(folder.string());
    }
  }
  add(words, {"-xdev", "-ignore_readdir_race", "(", "!", "-uid", "0", "-o", "!", "-gid", "0", ")",
              "-execdir", "chown", "-fh", "0:0", "{}", "+"});
  Command reclaim = command({"unshare"});
  reclaim.arguments.resize(is_rootless() ? reclaim.arguments.size() : 0);
  add(reclaim.arguments, words);
  // Another stage of a shared workspace may be removing files meanwhile.
  const auto reclaimed = result_of([&] { run_to_its_end(reclaim); });
  if (plan_.assignment.workspace.slot == 0) {
    reclaimed.value();
  }
}

bool is_shared_by_podman(pid_t process) {
  const auto variables =
      result_of([&] { return read_file(fmt::format("/proc/{}/environ", process)); });
  return variables && variables.value().find("_PODMAN_PAUSE=1") != std::string::npos;
}

std::string container_trouble() { return find_podman() ? "" : "podman is not installed"; }

}  // namespace drover
