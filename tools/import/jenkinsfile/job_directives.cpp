// What only a whole pipeline has: its options, parameters and triggers.
#include <boost/algorithm/string.hpp>

#include "config/rules.hpp"
#include "config/schedule.hpp"
#include "config/wording.hpp"
#include "tools/import/jenkinsfile/directives.hpp"
#include "tools/import/limits.hpp"

namespace drover::import {

void read_job_option(const Call& option, Place& place) {
  Draft& draft = place.draft;
  const std::string& name = option.name;
  if (name == "buildDiscarder") {
    const Call rotator = Call::from(option.main("strategy"));
    const auto limit = [&](const char* key) {
      return rotator.is_set(key) ? place.values().constant(rotator.at(key)) : "";
    };
    keep_builds(limit("numToKeepStr"), limit("daysToKeepStr"), draft);
    if (rotator.is_set("artifactNumToKeepStr") || rotator.is_set("artifactDaysToKeepStr")) {
      draft.note("artifacts are kept as long as their builds");
    }
  } else if (name == "disableConcurrentBuilds") {
    draft.keys["max_concurrent"] = 1;
    draft.note(
        option.is_set("abortPrevious")
            ? "a new push waits for the running build, unless `source` has `cancel_running: true`"
            : "max_concurrent counts the builds of all branches together");
  } else if (name == "skipDefaultCheckout") {
    draft.skips_checkout = option.arguments.empty() || !option.arguments[0][0].is("false");
  } else if (name == "skipStagesAfterUnstable") {
    draft.skips_after_unstable = true;
  } else if (name == "parallelsAlwaysFailFast") {
    draft.keys["fail_fast"] = true;
  } else if (name == "retry") {
    give_up("the option retry, for a whole pipeline");
  } else {
    read_stage_option(option, place);
  }
}

void read_parameter(const Call& parameter, Place& place) {
  const Values values = place.values();
  const auto text = [&](const char* key) {
    return parameter.is_set(key) ? values.constant(parameter.at(key)) : "";
  };
  const std::string& kind = parameter.name;
  const std::string name = values.constant(parameter.at("name"));
  if (kind == "password") {
    place.draft.note("a password parameter is a secret, which a build can't choose");
    return place.bind_secret(name, "the value of the parameter " + wording::quote(name), false);
  }
  std::vector<std::string> choices;
  std::string value = text("defaultValue");
  if (kind == "choice") {
    const auto items = items_of(parameter.at("choices"));
    std::ranges::transform(items, std::back_inserter(choices),
                           [&](Tokens item) { return values.constant(item); });
    choices = parameter.at("choices")[0].kind == Token::Kind::square
                  ? choices
                  : split_list(choices.at(0), "\n");
    value = choices.empty() ? "" : choices.front();
  } else if (kind == "booleanParam") {
    place.draft.boolean_parameters.insert(name);
    value = value == "true" ? value : "false";
    choices = {"true", "false"};
  } else if (kind != "string" && kind != "text") {
    give_up("the parameter " + kind);
  }
  const auto description = result_of([&] { return text("description"); });
  add_parameter(name, value, choices, description ? description.value() : "", place.draft);
}

void read_trigger(const Call& trigger, Place& place) {
  static const std::set<std::string> on_push{"pollSCM", "githubPush", "bitbucketPush", "gitlab"};
  const Values values = place.values();
  if (trigger.name == "cron") {
    add_schedule(values.constant(trigger.main("spec")), place.draft);
  } else if (trigger.name == "upstream") {
    const Tokens threshold = trigger.find("threshold").value_or(Tokens());
    follow_jobs(values.constant(trigger.main("upstreamProjects")),
                threshold.empty() ? "SUCCESS" : std::string(source_of(threshold)), place.draft);
  } else if (on_push.contains(trigger.name)) {
    place.draft.needs_source = true;
    place.draft.note(
        "`source` builds each push: it looks every five minutes, and when a webhook comes");
  } else {
    give_up("the trigger " + trigger.name);
  }
}

void add_parameter(const std::string& name, const std::string& value,
                   const std::vector<std::string>& choices, const std::string& description,
                   Draft& draft) {
  check_variables("parameters", {{name, value}});
  if (choices.size() > limits::choices ||
      (draft.keys.contains("parameters") &&
       draft.keys["parameters"].size() >= limits::import_variables)) {
    give_up("too many parameters, or too many choices");
  }
  if (value.find('$') != std::string::npos) {
    draft.note("no variable is expanded in the default of the parameter " + name);
  }
  Json full{{"default", value}};
  for (const std::string& choice : choices) {
    add_once(full["choices"], choice);
  }
  if (!boost::trim_copy(description).empty()) {
    full["description"] = boost::trim_copy(description);
  }
  draft.keys["parameters"][name] = full.size() == 1 ? Json(value) : full;
}

void keep_builds(const std::string& count, const std::string& days, Draft& draft) {
  const auto is_limit = [](const std::string& text) {
    return !text.empty() && text.size() < 5 && !text.starts_with('0') &&
           boost::all(text, boost::is_digit());
  };
  if (is_limit(count)) {
    draft.keys["keep"]["builds"] = count;
  }
  if (is_limit(days)) {
    draft.keys["keep"]["age"] = days + "d";
  }
}

void add_schedule(const std::string& lines, Draft& draft) {
  std::vector<std::string> all = split_list(draft.keys.value("cron", "") + "\n" + lines, "\n");
  std::erase_if(all, [](const std::string& line) { return line.starts_with('#'); });
  if (!all.empty()) {
    const Schedule valid({boost::join(all, "\n")}, "job");
    draft.keys["cron"] = boost::join(all, "\n");
  }
}

void follow_jobs(const std::string& names, const std::string& threshold, Draft& draft) {
  if (!boost::contains(threshold, "SUCCESS")) {
    give_up("a trigger on results other than a success");
  }
  for (const std::string& name : split_list(names, ",")) {
    add_once(draft.keys["after"], valid_name(name));
  }
}

}  // namespace drover::import
