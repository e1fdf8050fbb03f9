#include "actors/master/pools/hook.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <csignal>

#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

Hook hook_for(const PoolRecord& pool, const std::string& verb, const std::string& script,
              const std::string& machine, const fs::path& home) {
  return {fmt::format("the {} of {}", verb, machine),
          script,
          {{"DROVER_AGENT_NAME", machine}},
          home / "pools" / fmt::format("{}.{}.log", pool.name, verb),
          home / "pools" / (machine + ".lock"),
          pool.start_timeout,
          verb == "stop"};
}

}  // namespace

void Hook::run(const StopSignal& leave) const {
  Environment environment = inherited_environment();
  environment.insert(variables.begin(), variables.end());
  fs::create_directories(log.parent_path());
  // A file of its own, so that what an earlier one has left running doesn't write into it.
  const fs::path draft = log.string() + "." + variables.at("DROVER_AGENT_NAME");
  const File output(draft, O_WRONLY | O_CREAT | O_TRUNC, 0600);
  const auto started = result_of([&] {
    return start_process(
        {.arguments = {"/usr/bin/flock", "--close", lock.string(), "/bin/sh", "-c", script},
         .environment = environment,
         .output = output.fd(),
         .errors = output.fd()});
  });
  const pid_t shell = started ? started.value() : 0;
  const Fd handle = handle_of(shell);
  const bool has_ended =
      started && leave.await(handle.get(), POLLIN, std::chrono::steady_clock::now() + time_limit);
  if (started && !has_ended && !leave.is_raised()) {
    ::kill(-shell, SIGKILL);
    wait_for_process(shell);
  }
  const int status = has_ended ? wait_for_process(shell) : -1;
  if (status == 0) {
    fs::remove(draft);
    if (is_last) {
      fs::remove(lock);
    }
    return;
  }
  fs::rename(draft, log);
  throw Error(Error::Kind::unavailable,
              fmt::format("{} {}; its output is in {}", title,
                          !started    ? started.error().what()
                          : has_ended ? fmt::format("exited with {}", status)
                                      : "took more than " + spell_duration(time_limit),
                          log.string()));
}

Hook start_hook(const PoolRecord& pool, const std::string& machine, const fs::path& home,
                const std::string& master_url, const std::string& token) {
  Hook hook = hook_for(pool, "start", pool.start, machine, home);
  hook.variables.insert({{"DROVER_AGENT_LABELS", fmt::format("{}", fmt::join(pool.labels, ","))},
                         {"DROVER_AGENT_EXECUTORS", std::to_string(pool.executors)},
                         {"DROVER_AGENT_ONCE", pool.once ? "true" : "false"},
                         {"DROVER_AGENT_MASTER", master_url},
                         {"DROVER_TOKEN", token}});
  return hook;
}

Hook stop_hook(const PoolRecord& pool, const std::string& machine, const fs::path& home) {
  return hook_for(pool, "stop", pool.stop, machine, home);
}

}  // namespace drover
