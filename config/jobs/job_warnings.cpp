#include "config/jobs/job_warnings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/build.hpp"

namespace drover {
namespace {

/// drover's own, and those that every agent has.
const std::set<std::string> usual_variables{
    "BUILD_ID",   "BUILD_NUMBER",  "BUILD_RESULT", "BUILD_TAG",      "BUILD_URL", "EXECUTOR_NUMBER",
    "GIT_BRANCH", "GIT_COMMIT",    "HOME",         "JAVA_HOME",      "JOB_NAME",  "JOB_URL",
    "MAVEN_HOME", "NODE_LABELS",   "NODE_NAME",    "PATH",           "PWD",       "USER",
    "WORKSPACE",  "WORKSPACE_TMP", "STAGE_NAME",   "PIPELINE_RESULT"};

struct Reference {
  std::string name;
  bool has_braces = false;
};

std::vector<Reference> references_in(std::string_view text) {
  std::vector<Reference> references;
  for (auto at = text.find('$'); at != text.npos; at = text.find('$')) {
    text.remove_prefix(at + 1);
    if (!text.starts_with('{')) {
      const auto is_in_name = [](char letter) {
        return letter == '_' || std::isalnum(static_cast<unsigned char>(letter)) != 0;
      };
      references.push_back({{text.begin(), std::ranges::find_if_not(text, is_in_name)}});
    } else if (const auto end = text.find_first_of("$}"); end != text.npos && text[end] == '}') {
      references.push_back({std::string(text.substr(1, end - 1)), true});
    }
  }
  return references;
}

class Examiner {
 public:
  explicit Examiner(const Job& job) : job_(job), work_(&job) {}

  std::vector<std::string> examine() {
    for (const auto& [name, value] : job_.default_parameters()) {
      check_literal("parameters: " + name, value);
    }
    check_work();
    for (const Stage& stage : job_.stages) {
      work_ = &stage;
      stage_ = "stage " + stage.name + ": ";
      check_work();
      check_order(stage);
    }
    return std::move(warnings_);
  }

 private:
  void check_work() {
    for (const auto& [name, value] : work_->environment) {
      if (!check_neighbours(name, value)) {
        check_expanded("env: " + name, value);
      }
    }
    check_globs("artifacts", work_->artifacts);
    check_globs("tests", work_->tests);
    for (std::size_t index = 0; index < work_->step_count(); ++index) {
      std::visit([&](const auto& step) { check_step(fmt::format("step {}", index + 1), step); },
                 work_->step(index).action);
    }
  }

  void check_order(const Stage& stage) {
    const Stage* before = &stage == job_.stages.data() ? nullptr : &stage - 1;
    if (stage.run_on == RunOn::failure &&
        (stage.needs ? stage.needs->empty() : before == nullptr)) {
      warn("run_on", "it needs no stage that could fail, so it never runs");
    }
    if (stage.run_on == RunOn::success && !stage.needs && before != nullptr &&
        before->run_on != RunOn::success) {
      warn("needs",
           fmt::format("it needs only {}, and so can run after an earlier stage has failed",
                       before->name));
    }
    if (stage.fail_fast && stage.matrix.empty()) {
      warn("fail_fast",
           "it has no matrix; at the top of the job this would cancel the other stages");
    }
  }

  void check_globs(const std::string& place, const std::vector<std::string>& globs) {
    for (const std::string& glob : globs) {
      check_literal(place, glob);
      if (glob.find(',') != std::string::npos) {
        warn(place, wording::quote(glob) + " is one glob, commas and all; list each by itself");
      }
    }
  }

  bool is_known(const std::string& name) const {
    return usual_variables.contains(name) || std::ranges::count(cause_variable_names, name) > 0 ||
           job_.environment.contains(name) || work_->environment.contains(name) ||
           job_.parameters.contains(name) || std::ranges::count(work_->secrets, name) > 0;
  }

  void check_step(const std::string& place, const ShellStep& step) {
    for (const Reference& reference : references_in(step.script)) {
      check_tool(place, reference);
    }
    if (step.script.find("\u00a0") != std::string::npos) {
      warn(place, "a script has a no-break space, which parts no words; type a plain one");
    }
  }

  void check_step(const std::string& place, const JavaStep& step) {
    for (const auto& texts : {step.options, step.arguments, {step.home}}) {
      std::ranges::for_each(texts, [&](const std::string& text) { check_expanded(place, text); });
    }
  }

  void check_step(const std::string& place, const GitStep& step) {
    for (const std::string& text : {step.url, step.ref, step.folder}) {
      check_expanded(place, text);
    }
  }

  /// For a text in which ${NAME} works.
  void check_expanded(const std::string& place, const std::string& text) {
    for (const Reference& reference : references_in(text)) {
      const std::string& name = reference.name;
      const std::string bare = name.substr(name.find('.') + 1);
      if (!reference.has_braces && is_known(name)) {
        warn(place, fmt::format("${0} stays as it is; write ${{{0}}} for its value", name));
      } else if ((name == "env." + bare || name == "params." + bare) && is_known(bare)) {
        warn(place, fmt::format("${{{}}} stays as it is; write ${{{}}} for its value", name, bare));
      }
      check_tool(place, reference);
    }
  }

  void check_literal(const std::string& place, const std::string& text) {
    for (const Reference& reference : references_in(text)) {
      if (is_known(reference.name)) {
        warn(place, fmt::format("no variable works here, so {} is not replaced", reference.name));
      }
    }
  }

  /// Whether it has warned.
  bool check_neighbours(const std::string& own, const std::string& value) {
    for (const auto& [name, has_braces] : references_in(value)) {
      if (name != own && work_->environment.contains(name) && !job_.parameters.contains(name)) {
        warn("env: " + own,
             fmt::format("${{{}}} doesn't get the value that env gives it; repeat that value here",
                         name));
        return true;
      }
    }
    return false;
  }

  void check_tool(const std::string& place, const Reference& reference) {
    const auto is_named = [&](const std::string& tool) {
      return tool_variable(tool) == reference.name;
    };
    if (reference.name.starts_with(tool_variable("")) &&
        std::ranges::none_of(work_->tools, is_named)) {
      warn(place,
           wording::quote("${" + reference.name + "}") + " names none of the job's \"tools\"");
    }
  }

  void warn(const std::string& place, const std::string& fault) {
    constexpr std::size_t most = 20;
    const std::string warning = fmt::format("job {}: {}{}: {}", job_.name, stage_, place, fault);
    if (warnings_.size() < most && std::ranges::count(warnings_, warning) == 0) {
      warnings_.push_back(warning);
    }
  }

  const Job& job_;
  const Work* work_;
  std::string stage_;
  std::vector<std::string> warnings_;
};

}  // namespace

std::vector<std::string> warnings_about(const Job& job) { return Examiner(job).examine(); }

}  // namespace drover
