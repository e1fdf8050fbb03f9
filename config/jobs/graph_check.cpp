#include "config/jobs/graph_check.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <utility>

#include "config/rules.hpp"
#include "config/stages/graph.hpp"
#include "config/wording.hpp"
#include "messages/build.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

using Names = std::set<std::string_view>;

void require_known(const std::string& name, const Names& known, std::string_view which) {
  if (!known.contains(name)) {
    refuse(fmt::format(
        "{} is not {}{}", wording::quote(name), which,
        known.empty() ? "" : ": " + wording::suggest(name, {known.begin(), known.end()})));
  }
}

/// Each ${NAME} in it.
void require_references(std::string_view text, const Names& known, std::string_view which) {
  for (auto start = text.find("${"); start != text.npos; start = text.find("${", start + 1)) {
    if (const auto end = text.find('}', start); end != text.npos) {
      require_known(std::string(text.substr(start + 2, end - start - 2)), known, which);
    }
  }
}

Names names_in(const auto& map) {
  Names names;
  for (const auto& entry : map) {
    names.insert(entry.first);
  }
  return names;
}

Names variables_of_build(const Job& job) {
  Names names = names_in(job.parameters);
  names.insert(cause_variable_names.begin(), cause_variable_names.end());
  return names;
}

class NodeCheck {
 public:
  NodeCheck(const Graph& graph, const Graph::Node& node)
      : graph_(graph), job_(graph.job()), node_(node), stage_(*node.stage) {}

  void run() const {
    at("labels", [&] { check_labels(); });
    at("lock", [&] { check_lock(); });
    at("clean", [&] { check_clean(); });
    at("artifacts", [&] { check_globs(stage_.artifacts); });
    at("tests", [&] { check_globs(stage_.tests); });
    at("when", [&] { check_condition(); });
    at("approval", [&] {
      if (!stage_.approval.empty()) {
        require_references(stage_.approval, all_variables(), any_variable);
      }
    });
    at("matrix", [&] { check_own_names(names_in(node_.matrix)); });
    at("secrets", [&] {
      if (!stage_.secrets.empty()) {
        check_not_secret(all_variables());
      }
    });
    at("outputs", [&] { check_own_names({stage_.outputs.begin(), stage_.outputs.end()}); });
  }

 private:
  static constexpr auto early_variable = "a parameter or a variable of the matrix";
  static constexpr auto any_variable =
      "a parameter, in env, in the matrix, or an output of a stage that this one needs";

  void at(const char* key, const std::function<void()>& check) const {
    if (const auto checked = result_of(check); !checked) {
      throw GraphFault(node_.group, key, checked.error().what());
    }
  }

  /// Those whose values are known when the build is accepted.
  Names early_variables() const {
    Names names = variables_of_build(job_);
    names.merge(names_in(node_.matrix));
    return names;
  }

  Names all_variables() const {
    Names names = early_variables();
    names.merge(names_in(job_.environment));
    names.merge(names_in(stage_.environment));
    names.insert({"BUILD_NUMBER", "JOB_NAME", "PIPELINE_RESULT", "STAGE_NAME"});
    const Stage* last = nullptr;
    for (Graph::Index index = 0; index < graph_.nodes().size(); ++index) {
      if (node_.ancestors[index] &&
          std::exchange(last, graph_[index].stage) != graph_[index].stage) {
        names.insert(last->outputs.begin(), last->outputs.end());
      }
    }
    return names;
  }

  void check_labels() const {
    if (stage_.labels.find("${") != std::string::npos) {
      require_references(stage_.labels, early_variables(), early_variable);
      if (node_.shares_workspace &&
          expand_variables(stage_.labels, node_.matrix) != stage_.labels) {
        refuse(
            "stages that share a workspace have one agent, so their labels can't vary with a "
            "matrix; give that stage labels of its own");
      }
      Variables values = node_.matrix;
      for (const std::string_view name : variables_of_build(job_)) {
        values.emplace(name, "any");  // Each build's own values are checked in turn.
      }
      expand_labels(stage_.labels, values);
    }
  }

  void check_clean() const {
    if (!node_.shares_workspace || node_.keeps_shared_files()) {
      return;
    }
    const auto own = static_cast<Graph::Index>(&node_ - graph_.nodes().data());
    for (const Graph::Index other : graph_.order()) {
      if (other != own && graph_[other].shares_workspace && !node_.ancestors[other] &&
          !graph_[other].ancestors[own]) {
        refuse(fmt::format("it would empty the shared workspace while {} runs there",
                           wording::quote(graph_[other].name)));
      }
    }
  }

  void check_globs(const std::vector<std::string>& globs) const {
    for (const std::string& glob : globs) {
      check_glob(expand_variables(glob, node_.matrix));
    }
  }

  void check_lock() const {
    if (!stage_.lock.empty()) {
      require_references(stage_.lock, early_variables(), early_variable);
      if (stage_.lock == job_.lock) {
        refuse("the whole job holds this lock already");
      }
    }
  }

  void check_condition() const {
    const Names known = node_.when.is_blank() ? Names() : all_variables();
    for (const std::string& name : node_.when.variables()) {
      if (std::ranges::count(stage_.secrets, name) > 0) {
        refuse(name + " is a secret, and a condition can't read one");
      }
      if (!known.contains(name) &&
          std::ranges::none_of(name, [](char letter) { return letter >= 'A' && letter <= 'Z'; })) {
        refuse(fmt::format(R"(there is no variable {0}; if it is a text, write "{0}" in quotes)",
                           name));
      }
      require_known(name, known, any_variable);
    }
  }

  void check_own_names(const Names& names) const {
    for (const char* name :
         {"BUILD_NUMBER", "BUILD_URL", "JOB_NAME", "STAGE_NAME", "STAGE_OUTPUT", "WORKSPACE"}) {
      if (names.contains(name)) {
        refuse(fmt::format("drover sets {} itself; choose another name", name));
      }
    }
    check_not_secret(names);
  }

  void check_not_secret(const Names& names) const {
    for (const std::string& secret : stage_.secrets) {
      if (names.contains(secret)) {
        refuse(secret + " is both a secret and a variable of this stage; give each its own name");
      }
    }
  }

  const Graph& graph_;
  const Job& job_;
  const Graph::Node& node_;
  const Stage& stage_;
};

}  // namespace

void check_graph(const document::Field& root, const Job& job) {
  if (const auto lock = root.find("lock")) {
    lock->check([&] { require_references(job.lock, variables_of_build(job), "a parameter"); });
  }
  if (job.stages.empty()) {
    return;
  }
  try {
    const Graph graph(job);
    for (const Graph::Node& node : graph.nodes()) {
      NodeCheck(graph, node).run();
    }
  } catch (const GraphFault& fault) {
    const document::Field stage = root.require("stages").items(limits::stages).at(fault.stage);
    const auto inherited = fault.key == "labels" ? root.find(fault.key) : std::nullopt;
    const document::Field place = stage.find(fault.key).value_or(inherited.value_or(stage));
    (fault.item && place.is_list() ? place.items(limits::stages).at(*fault.item) : place)
        .refuse(fault.what());
  }
}

}  // namespace drover
