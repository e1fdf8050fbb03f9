#include "actors/agent/keeper/supplies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "actors/agent/keeper/sandbox_layout.hpp"
#include "messages/result.hpp"

namespace drover {

BuildSupplies::BuildSupplies(const BuildFolder& folder, const Plan& plan, const Job& job,
                             KeeperLoop& loop, BuildProcesses& processes)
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
  if (!job.mirrors.empty()) {
    mirrors_.emplace(folder.supplies(), plan.workspace,
                     processes.sandbox() ? processes.sandbox()->make_socket() : Fd());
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
