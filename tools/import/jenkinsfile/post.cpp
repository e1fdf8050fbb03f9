#include "tools/import/jenkinsfile/post.hpp"

#include "tools/import/jenkinsfile/conditions.hpp"
#include "tools/import/jenkinsfile/steps.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

struct Occasion {
  std::string_view name;
  /// A test of $BUILD_RESULT, and a condition. Empty for always, and null if drover can't tell.
  const char* test;
  const char* condition;
  std::vector<std::string> notify_on;
};

/// In the order in which Jenkins runs them.
const std::vector<Occasion>& occasions() {
  // clang-format off
  static const std::vector<Occasion> all{
    {"always",       "", "", {"always"}},
    {"changed",      nullptr, nullptr, {"failure", "unstable", "fixed"}},
    {"fixed",        nullptr, nullptr, {"fixed"}},
    {"regression",   nullptr, nullptr, {"failure", "unstable"}},
    {"aborted",      R"([ "$BUILD_RESULT" = cancelled ] || [ "$BUILD_RESULT" = timeout ])", nullptr, {"cancelled"}},
    {"failure",      R"([ "$BUILD_RESULT" = failure ])",  R"(PIPELINE_RESULT == "failure")",  {"failure"}},
    {"success",      R"([ "$BUILD_RESULT" = success ])",  R"(PIPELINE_RESULT == "success")",  {"success"}},
    {"unstable",     nullptr,                             R"(PIPELINE_RESULT == "unstable")", {"unstable"}},
    {"unsuccessful", R"([ "$BUILD_RESULT" != success ])", R"(PIPELINE_RESULT != "success")",  {"failure", "unstable", "cancelled"}},
    {"cleanup",      "", "", {"always"}}};
  // clang-format on
  return all;
}

/// Visits the blocks in Jenkins's order, and gives up first if there is any other statement.
void for_each_block(const Call& post,
                    const std::function<void(const Occasion&, const Call&)>& visit) {
  std::multimap<const Occasion*, Call> blocks;
  for (const Tokens statement : post.body()) {
    const Call block = Call::from(statement);
    const auto occasion = std::ranges::find(occasions(), block.name, &Occasion::name);
    if (occasion == occasions().end() || block.block == nullptr) {
      give_up("post with " + block.name);
    }
    blocks.emplace(&*occasion, block);
  }
  for (const auto& [occasion, block] : blocks) {
    visit(*occasion, block);
  }
}

/// Takes back the steps of a block whose time drover can't tell, and gives up if they do any work.
void withdraw(const Call& block, const Place& place, std::size_t first, bool has_worked) {
  Json& steps = place.steps();
  if (steps.size() > first) {
    steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(first), steps.end());
    if (has_worked) {
      give_up("steps in post's " + block.name + ", in this place");
    }
    place.draft.note("what post's " + block.name + " only prints is left out");
  }
}

/// Takes the steps back if it gives up.
void guard(const Place& place, std::size_t first, const std::string& test) {
  Json& steps = place.steps();
  if (test.empty() || steps.size() == first) {
    return;
  }
  const auto start = steps.begin() + static_cast<std::ptrdiff_t>(first);
  Json own(start, steps.end());
  steps.erase(start, steps.end());
  for (Json& step : own) {
    step["sh"] = with_prologue({test + " || exit 0"}, step.at("sh"));
  }
  steps.insert(steps.end(), own.begin(), own.end());
}

}  // namespace

void translate_post(const Call& post, const Place& place) {
  if (place.stage.lacks_directive) {
    give_up("the post of a stage that lacks a directive");
  }
  Place own = place;
  own.is_finally = true;
  own.is_whole_stage = false;
  own.is_last = !place.stage.is_shared;
  for_each_block(post, [&](const Occasion& occasion, const Call& block) {
    own.attempt(block.statement, [&] {
      Stage& stage = own.stage;
      const std::size_t first = own.steps().size();
      const std::size_t work_before = stage.work_count;
      translate_steps(block.body(), own);
      const bool works = stage.work_count > work_before;
      // `finally` runs before tests are counted, and before a failure is allowed.
      const bool is_on_success = occasion.name.find("success") != std::string::npos;
      const bool is_unsure = stage.keys.contains("allow_failure")
                                 ? occasion.test != nullptr && *occasion.test != '\0'
                                 : stage.keys.contains("tests") && is_on_success;
      if (occasion.test == nullptr || (is_unsure && works)) {
        return withdraw(block, own, first, works);
      }
      own.join_steps_from(first);  // There, a step runs even if the one before has failed.
      std::string test = occasion.test;
      if (is_on_success && own.draft.may_be_unstable) {
        test += occasion.name == "success" ? R"( && [ "$PIPELINE_RESULT" = success ])"
                                           : R"( || [ "$PIPELINE_RESULT" != success ])";
      }
      guard(own, first, test);
    });
  });
  if (own.steps().empty()) {
    own.stage.keys.erase("finally");
  }
}

void translate_post_as_stages(const Call& post, const Place& model, bool is_of_pipeline,
                              Json& ends) {
  Draft& draft = model.draft;
  Json needs = ends;
  for_each_block(post, [&](const Occasion& occasion, const Call& block) {
    Stage stage = model.stage;
    stage.files = stage.is_shared ? draft.shared_files : stage.files;
    stage.keys.update({{"name", stage.keys.value("name", "post") + " " + block.name},
                       {"needs", needs},
                       {"run_on", "always"}});
    Place place{.draft = draft, .stage = stage, .scope = model.scope, .is_last = is_of_pipeline};
    place.occasions = is_of_pipeline ? Json(occasion.notify_on) : Json();
    const std::size_t notifications = draft.keys.value("notify", Json()).size();
    place.attempt(block.statement, [&] {
      if (stage.lacks_directive) {
        give_up("the post of a stage that lacks a directive");
      }
      translate_steps(block.body(), place);
      if (occasion.condition == nullptr) {
        return withdraw(block, place, 0, stage.has_worked());
      }
      if (const std::string when = both(stage.keys.value("when", ""), occasion.condition);
          !when.empty()) {
        stage.keys["when"] = when;
      }
    });
    if ((block.name == "changed" || block.name == "regression") &&
        draft.keys.value("notify", Json()).size() > notifications) {
      draft.note("a notification is sent for each failure, and not only for the first");
    }
    if (stage.keys.value("steps", Json()).empty() && !stage.keys.contains("artifacts")) {
      return;
    }
    if (stage.has_worked()) {
      draft.note(
          is_of_pipeline
              ? "post doesn't run after a cancel, or after the job's timeout"
              : "the post of a group of stages also runs if a stage before the group has failed");
    }
    const std::string name = draft.add(std::move(stage));
    needs = Json::array({name});
  });
  for (const Json& last : needs) {
    add_once(ends, last);
  }
}

}  // namespace drover::import
