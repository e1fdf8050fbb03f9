#include "tools/import/jenkinsfile/stages.hpp"

#include "messages/result.hpp"
#include "tools/import/jenkinsfile/conditions.hpp"
#include "tools/import/jenkinsfile/directives.hpp"
#include "tools/import/jenkinsfile/post.hpp"
#include "tools/import/jenkinsfile/steps.hpp"
#include "tools/import/limits.hpp"

namespace drover::import {
namespace {

/// A stage's or a matrix's statements, by their names.
class Parts {
 public:
  explicit Parts(const Call& owner) {
    static const std::set<std::string> known{
        "agent",   "axes",     "environment", "excludes", "failFast", "input", "matrix",
        "options", "parallel", "post",        "stages",   "steps",    "tools", "when"};
    for (const Tokens statement : owner.body()) {
      const Call call = Call::from(statement);
      if (!known.contains(call.name) || !calls_.emplace(call.name, call).second) {
        give_up("a stage with " + call.name);
      }
    }
  }

  const Call* find(const std::string& name) const {
    return calls_.contains(name) ? &calls_.at(name) : nullptr;
  }

  std::optional<Call> take(const std::string& name) {
    const auto taken = calls_.extract(name);
    return taken ? std::optional(taken.mapped()) : std::nullopt;
  }

  void read(const std::string& name, const Place& place,
            const std::function<void(const Call&)>& translate) const {
    if (const Call* call = find(name)) {
      place.attempt(call->statement, [&] { translate(*call); });
    }
  }

 private:
  std::map<std::string, Call> calls_;
};

Call stage_in(Tokens statement) {
  Call call = Call::from(statement);
  if (call.name != "stage") {
    give_up("Groovy code");
  }
  return call;
}

void take_own_agent(Stage& stage, const Draft& draft) {
  stage.is_shared = stage.has_neighbours = false;
  stage.files = draft.skips_checkout ? Files::none : Files::checkout;
}

void read_directives(const Parts& parts, Place& place) {
  const Attempt attempt = [&](Tokens statement, const auto& translate) {
    place.attempt(statement, translate);
  };
  Json& keys = place.stage.keys;
  const std::size_t work_before = place.stage.work_count;
  parts.read("axes", place, [&](const Call& call) { read_matrix_axes(call, place); });
  parts.read("excludes", place, [&](const Call& call) { read_matrix_excludes(call, place); });
  parts.read("environment", place,
             [&](const Call& call) { read_environment(call, place, false, attempt); });
  parts.read("agent", place, [&](const Call& call) {
    if (read_agent(call, place) == Agent::own) {
      take_own_agent(place.stage, place.draft);
    }
  });
  parts.read("tools", place, [&](const Call& call) { read_tools(call, place); });
  parts.read("options", place, [&](const Call& call) {
    for (const Tokens option : call.body()) {
      attempt(option, [&] { read_stage_option(Call::from(option), place); });
    }
  });
  parts.read("when", place, [&](const Call& call) {
    const std::string when =
        both(keys.value("when", ""), condition_of(call, place.values(), place.scope, place.draft));
    if (!when.empty()) {
      keys["when"] = when;
    }
  });
  parts.read("input", place, [&](const Call& call) {
    const Call input = call.with_settings();
    input.allow({"message", "ok", "id"});
    const std::string question = place.values().spelled(input.at("message"));
    keys["approval"] = question;
    if (keys.contains("timeout")) {
      place.draft.note(endless_approval);
    }
  });
  if (keys.contains("timeout") && keys.contains("retry")) {
    place.draft.note("each try at a stage gets the whole of its timeout");
  }
  place.stage.lacks_directive = place.stage.lacks_directive || place.stage.work_count > work_before;
}

void merge_stages(const Call& stages, Place& place);

/// All of it becomes steps of the place's stage.
void merge_body(const Parts& parts, Place& place) {
  parts.read("steps", place, [&](const Call& call) { translate_steps(call.body(), place); });
  parts.read("stages", place, [&](const Call& call) { merge_stages(call, place); });
  parts.read("parallel", place,
             [](const Call&) { give_up("parallel inside a stage that has its own agent"); });
  parts.read("matrix", place, [&](const Call& call) {
    const Parts inner(call);
    if (place.stage.keys.contains("matrix") || !place.is_whole_stage ||
        parts.find("post") != nullptr) {
      give_up("a matrix inside a stage that has its own agent");
    }
    place.stage.has_neighbours = true;
    read_directives(inner, place);
    merge_body(inner, place);
  });
  parts.read("post", place, [&](const Call& call) { translate_post(call, place); });
}

/// One of several that become one stage, so its own directives must fit on steps.
void merge_stage(const Call& stage, Place place) {
  const Parts parts(stage);
  for (const std::string name : {"agent", "input", "options", "tools", "when"}) {
    if (parts.find(name) != nullptr) {
      give_up(name + " in one of several stages on an agent of their own");
    }
  }
  const std::size_t first = place.steps().size();
  const std::size_t finally_before = place.stage.keys.value("finally", Json()).size();
  parts.read("environment", place, [&](const Call& call) {
    read_environment(call, place, true, [&](Tokens statement, const auto& translate) {
      place.attempt(statement, translate);
    });
  });
  merge_body(parts, place);
  if (const std::string name = place.values().spelled(stage.main("name"));
      place.steps().size() > first && !place.steps()[first].contains("name") && !name.empty() &&
      name.size() <= limits::title_bytes) {
    place.steps()[first]["name"] = name;
  }
  if (place.stage.keys.value("finally", Json()).size() > finally_before) {
    place.draft.note("where stages have become one, each one's post runs at the end of all");
  }
}

/// Jenkins gives them one workspace. Besides the build's shared one, only a single stage has that.
void merge_stages(const Call& stages, Place& place) {
  const std::vector<Tokens> all = stages.body();
  place.is_whole_stage = place.is_whole_stage && all.size() == 1;
  for (const Tokens statement : all) {
    place.attempt(statement, [&] {
      const Call stage = stage_in(statement);
      if (!place.is_whole_stage) {
        return merge_stage(stage, place);
      }
      const Parts parts(stage);
      read_directives(parts, place);
      merge_body(parts, place);
    });
  }
}

/// If the pipeline has no agent, one stage's can have the shared workspace.
void claim_shared_workspace(Stage& stage, Draft& draft) {
  if (stage.is_shared || !stage.keys.contains("labels") || draft.keys.contains("workspace") ||
      draft.is_in_parallel) {
    return;
  }
  draft.keys["workspace"] = "shared";
  if (!stage.keys.value("labels", "").empty()) {
    draft.keys["labels"] = stage.keys["labels"];
  }
  stage.keys.erase("labels");
  stage.is_shared = true;
  draft.shared_files = stage.files;
}

void translate_stage(Tokens statement, const Place& outer, Json& ends);

void translate_parallel(const Call& parallel, const Place& outer, Json& ends) {
  outer.stage.has_neighbours = true;
  const bool was_in_parallel = std::exchange(outer.draft.is_in_parallel, true);
  Json all_ends = Json::array();
  for (const Tokens statement : parallel.body()) {
    Json own = ends;
    translate_stage(statement, outer, own);
    all_ends.insert(all_ends.end(), own.begin(), own.end());
  }
  outer.draft.is_in_parallel = was_in_parallel;
  ends = all_ends.empty() ? ends : all_ends;
}

/// The place's stage is only what the group's stages inherit.
void translate_group(const Parts& parts, Place& place, Json& ends) {
  Stage& model = place.stage;
  if (model.keys.contains("timeout") || model.keys.contains("retry") ||
      model.keys.contains("lock")) {
    parts.read("options", place,
               [](const Call&) { give_up("a timeout, a retry or a lock around several stages"); });
  }
  if (model.keys.contains("approval") ||
      model.keys.contains("steps")) {  // Once, before all of them.
    Stage first = model;
    first.keys["needs"] = ends;
    ends = Json::array({place.draft.add(std::move(first))});
  }
  for (const char* key : {"approval", "steps", "timeout", "retry", "lock"}) {
    model.keys.erase(key);
  }
  model.work_count = 0;
  if (const Call* parallel = parts.find("parallel")) {
    translate_parallel(*parallel, place, ends);
  } else {
    translate_stages(*parts.find("stages"), place, ends);
  }
  if (const Call* post = parts.find("post")) {
    translate_post_as_stages(*post, place, false, ends);
  }
}

void read_fail_fast(const Parts& parts, Place& place) {
  parts.read("failFast", place, [&](const Call& call) {
    if (place.values().constant(call.main("")) != "true") {
      return;
    }
    if (parts.find("matrix") != nullptr) {
      place.stage.keys["fail_fast"] = true;
    } else {
      place.draft.keys["fail_fast"] = true;
      place.draft.note("fail_fast holds for all of the job's parallel stages");
    }
  });
}

void translate_stage(Tokens statement, const Place& outer, Json& ends) {
  Draft& draft = outer.draft;
  Stage stage = outer.stage;
  stage.files = stage.is_shared ? draft.shared_files : stage.files;
  Place place{.draft = draft, .stage = stage, .scope = outer.scope, .is_whole_stage = true};
  bool is_group = false;
  std::optional<Call> post;
  Stage model;
  const auto done = result_of([&] {
    const Call call = stage_in(statement);
    const auto name = result_of([&] { return place.values().spelled(call.main("name")); });
    stage.keys["name"] = name ? name.value() : "stage";
    Parts parts(call);
    read_directives(parts, place);
    read_fail_fast(parts, place);
    if (parts.find("stages") != nullptr || parts.find("parallel") != nullptr) {
      claim_shared_workspace(stage, draft);
      is_group = stage.is_shared || !stage.keys.contains("labels");
    }
    if (parts.find("matrix") != nullptr) {
      post = parts.take("post");  // Once, after all cells.
    }
    if (post) {
      model = stage;
      for (const char* key : {"approval", "fail_fast", "steps"}) {
        model.keys.erase(key);
      }
    }
    is_group ? translate_group(parts, place, ends) : merge_body(parts, place);
  });
  if (!done) {
    place.attempt(statement, [&] { done.value(); });
  } else if (is_group) {
    return;
  }
  if (stage.is_shared && stage.files != Files::checkout && !stage.keys.contains("checkout")) {
    stage.keys["checkout"] = false;
  }
  if (draft.skips_after_unstable && draft.may_be_unstable) {
    stage.keys["when"] = both(stage.keys.value("when", ""), R"(PIPELINE_RESULT != "unstable")");
  }
  draft.may_be_unstable =
      draft.may_be_unstable || stage.keys.contains("tests") || stage.keys.contains("allow_failure");
  stage.keys["needs"] = ends;
  ends = Json::array({draft.add(std::move(stage))});
  if (post) {
    translate_post_as_stages(*post, {draft, model, place.scope}, false, ends);
  }
}

}  // namespace

void translate_stages(const Call& stages, const Place& outer, Json& ends) {
  for (const Tokens statement : stages.body()) {
    translate_stage(statement, outer, ends);
  }
}

}  // namespace drover::import
