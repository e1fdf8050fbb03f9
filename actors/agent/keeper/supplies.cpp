#include "actors/agent/keeper/supplies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "actors/agent/keeper/container_start.hpp"
#include "actors/agent/keeper/sandbox_layout.hpp"
#include "messages/result.hpp"

namespace drover {

BuildSupplies::BuildSupplies(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& output, KeeperLoop& loop, BuildProcesses& processes)
    : plan_(plan) {
  for (const std::string& name : job.tools) {
    if (std::ranges::count(plan.assignment.tools, name, &ToolVersion::name) == 0) {
      throw Error(Error::Kind::not_found,
                  fmt::format("there is no tool {0}; `drover tools add {0} DIR` adds it", name));
    }
  }
  if (!job.mirrors.empty()) {
    folder.supplies().create();
  }
  if (!job.tools.empty()) {
    java_options_ =
        loop.await_answer(folder.supplies().ready(), folder.supplies().refusal()).value_or("");
  }
  if (job.sandbox != Confinement::none) {
    const auto made = result_of([&] { processes.confine(lay_out_sandbox(folder, plan, job)); });
    if (!made) {
      throw Error(made.error().kind(),
                  fmt::format("cannot make its sandbox: {}", made.error().what()));
    }
  }
  std::function<Fd()> make_socket = [&] {
    return processes.sandbox() ? processes.sandbox()->make_socket() : Fd();
  };
  if (!job.image.empty() && !loop.interruption()) {
    ContainerStart start(plan, job, output, processes, loop);
    start.run(lay_out_sandbox(folder, plan, job));
    if (start.has_own_network()) {
      make_socket = [&] { return processes.container()->make_socket(); };
    }
  }
  if (!job.mirrors.empty()) {
    mirrors_.emplace(folder.supplies(), plan.workspace, make_socket());
  }
}

void BuildSupplies::prepare_files(const Environment& environment) const {
  if (mirrors_) {
    mirrors_->prepare_files(environment);
  }
}

void BuildSupplies::prepare(Environment& environment) const {
  std::set<std::string> variables{""};
  for (const ToolVersion& tool : plan_.assignment.tools) {
    if (!java_options_.empty() && variables.insert(tool.options_variable).second) {
      prepend_words(environment, tool.options_variable, java_options_);
    }
  }
  if (mirrors_) {
    mirrors_->prepare(environment);
  }
}

}  // namespace drover
