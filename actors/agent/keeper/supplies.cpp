#include "actors/agent/keeper/supplies.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "actors/agent/keeper/isolation/container_start.hpp"
#include "actors/agent/keeper/isolation/sandbox_layout.hpp"
#include "messages/result.hpp"

namespace drover {

BuildSupplies::BuildSupplies(const BuildFolder& folder, const Plan& plan, const Job& job,
                             BuildOutput& output, KeeperLoop& loop, BuildProcesses& processes)
    : folder_(folder), plan_(plan), job_(job), output_(output), loop_(loop), processes_(processes) {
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
  if (job.image.empty()) {
    serve_mirrors(false);
  }
}

void BuildSupplies::need_container() {
  if (!job_.image.empty()) {
    if (!container_start_) {
      container_start_ = result_of([this] { start_container(); });
    }
    container_start_->value();
  }
}

void BuildSupplies::start_container() {
  ContainerStart start(plan_, job_, output_, processes_, loop_);
  start.run(lay_out_sandbox(folder_, plan_, job_));
  serve_mirrors(start.has_own_network());
}

void BuildSupplies::serve_mirrors(bool from_container) {
  if (!job_.mirrors.empty()) {
    mirrors_.emplace(folder_.supplies(), plan_.workspace,
                     from_container         ? processes_.container()->make_socket()
                     : processes_.sandbox() ? processes_.sandbox()->make_socket()
                                            : Fd());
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
