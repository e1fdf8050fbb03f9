#include "tools/import/config_xml/plugins.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "config/wording.hpp"
#include "messages/job.hpp"
#include "tools/import/jenkinsfile/directives.hpp"
#include "tools/import/jenkinsfile/steps.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

void ignore(const Element&, Place&) {}

void add_script(const std::string& script, Place& place) {
  place.add_script(
      script_of(Text::plain(boost::erase_all_copy(script, "\r")), place.scope, place.draft));
}

/// Jenkins splits them into words itself, so a shell must find nothing else in them.
std::string as_words(const std::string& text) {
  if (text.find_first_of(";|&<>()`") != std::string::npos) {
    give_up("arguments that a shell would read differently");
  }
  const std::string words = boost::join(split_list(text, "\r\n"), " ");
  return words.empty() ? "" : " " + words;
}

std::string as_properties(const std::string& lines) {
  std::string words;
  for (std::string& line : split_list(lines, "\r\n")) {
    RE2::Replace(&line, R"(\s*=\s*)", "=");
    if (line.find_first_of("\"`\\") != std::string::npos) {
      give_up("arguments that a shell would read differently");
    }
    words += line.starts_with('#') ? "" : " \"-D" + line + "\"";
  }
  return words;
}

std::string parameters_as_properties(const Draft& draft) {
  std::string words;
  for (const Json all = draft.keys.value("parameters", Json::object());
       const auto& [name, parameter] : all.items()) {
    words += fmt::format(R"( "-D{0}=${0}")", name);
  }
  return words;
}

const Plugins known_builders{
    {"Shell",
     [](const Element& shell, Place& place) {
       forbid(shell, {"unstableReturn"});
       add_script(shell["command"].text, place);
     }},
    {"Maven",
     [](const Element& maven, Place& place) {
       run_maven(maven, maven.at("pom"), maven.at("targets"), maven.at("jvmOptions"), place);
     }},
    {"Ant",
     [](const Element& ant, Place& place) {
       forbid(ant, {"antOpts", "buildFile"});
       use_tool(ant.at("antName"), place);
       add_script("ant" + parameters_as_properties(place.draft) +
                      as_properties(ant.at("properties")) + as_words(ant.at("targets")),
                  place);
     }},
    {"Gradle", [](const Element& gradle, Place& place) {
       forbid(gradle, {"rootBuildScriptDir", "buildFile", "wrapperLocation", "systemProperties",
                       "projectProperties"});
       use_tool(gradle.is_true("useWrapper") ? "" : gradle.at("gradleName"), place);
       add_script((gradle.is_true("useWrapper") ? "sh gradlew" : "gradle") +
                      as_words(gradle.at("switches")) + as_words(gradle.at("tasks")),
                  place);
     }}};

void mail(const Element& mailer, Place& place) {
  notify_by_mail({"failure", "unstable", "fixed"}, split_list(mailer.at("recipients")),
                 place.draft);
}

void extended_mail(const Element& mailer, Place& place) {
  static const Variables occasions{
      {"AlwaysTrigger", "always"},     {"FailureTrigger", "failure"},
      {"FixedTrigger", "fixed"},       {"SuccessTrigger", "success"},
      {"UnstableTrigger", "unstable"}, {"AbortedTrigger", "cancelled"}};
  Json on = Json::array();
  for (const Element& trigger : mailer["configuredTriggers"].children) {
    if (!occasions.contains(trigger.name) || !trigger.at("email/recipientList").empty()) {
      give_up("mail with " + trigger.name);
    }
    add_once(on, occasions.at(trigger.name));
  }
  notify_by_mail(on, split_list(mailer.at("recipientList")), place.draft);
}

void clean(const Element& cleanup, Place& place) {
  if (!cleanup["patterns"].children.empty()) {
    give_up("cleaning a part of the workspace");
  }
  place.stage.keys["clean"] = true;
}

const Plugins known_publishers{
    {"ArtifactArchiver",
     [](const Element& archiver, Place& place) {
       forbid(archiver, {"excludes"});
       keep_artifacts(with_braces(archiver.at("artifacts")), place,
                      archiver.is_true("allowEmptyArchive"));
     }},
    {"JUnitResultArchiver",
     [](const Element& junit, Place& place) {
       keep_tests(junit.at("testResults"), junit.is_true("allowEmptyResults"), place);
     }},
    {"Mailer", mail},
    {"MavenMailer", mail},
    {"ExtendedEmailPublisher", extended_mail},
    {"WsCleanup", clean},
    {"BuildTrigger",
     [](const Element&, Place&) { give_up("starting other jobs; give those `after` instead"); }},
    {"Fingerprinter", ignore},
    {"DescriptionSetterPublisher", ignore},
    {"CordellWalkerRecorder", ignore}};

const Plugins known_wrappers{
    {"BuildTimeoutWrapper",
     [](const Element& wrapper, Place& place) {
       const std::string minutes =
           wrapper.at("strategy/timeoutMinutes") + wrapper.at("timeoutMinutes");
       if (!RE2::FullMatch(minutes, "[1-9][0-9]{0,5}")) {
         give_up("a timeout that isn't fixed");
       }
       place.stage.keys["timeout"] = minutes + "m";
     }},
    {"SecretBuildWrapper",
     [](const Element& wrapper, Place& place) {
       for (const Element& binding : wrapper["bindings"].children) {
         Variables variables;
         for (const Element& setting : binding.children) {
           variables[setting.tag] = setting.text;
         }
         bind_credential(binding.name, binding.at("credentialsId"), variables, place);
       }
     }},
    {"NodeJSBuildWrapper",
     [](const Element& wrapper, Place& place) {
       use_tool(wrapper.at("nodeJSInstallationName"), place);
     }},
    {"PreBuildCleanup", clean},
    {"TimestamperBuildWrapper", ignore},
    {"AnsiColorBuildWrapper", ignore},
    {"BuildNameSetter", ignore},
    {"MaskPasswordsBuildWrapper", [](const Element& wrapper, Place&) {
       if (!wrapper["varPasswordPairs"].children.empty()) {
         give_up("passwords as variables; make them secrets");
       }
     }}};

const Plugins known_triggers{
    {"TimerTrigger",
     [](const Element& timer, Place& place) { add_schedule(timer.at("spec"), place.draft); }},
    {"ReverseBuildTrigger",
     [](const Element& trigger, Place& place) {
       follow_jobs(trigger.at("upstreamProjects"), trigger.at("threshold/name"), place.draft);
     }},
    {"SCMTrigger", [](const Element&, Place& place) { place.draft.needs_source = true; }},
    {"GitHubPushTrigger", [](const Element&, Place& place) { place.draft.needs_source = true; }}};

void parameter(const Element& definition, Place& place) {
  std::vector<std::string> choices;
  const Element& list =
      definition["choices/a"].tag.empty() ? definition["choices"] : definition["choices/a"];
  std::ranges::transform(list.children, std::back_inserter(choices), &Element::text);
  std::string value = choices.empty() ? definition["defaultValue"].text : choices.front();
  if (definition.name.starts_with("Boolean")) {
    place.draft.boolean_parameters.insert(definition.at("name"));
    choices = {"true", "false"};
    value = definition.is_true("defaultValue") ? "true" : "false";
  }
  add_parameter(definition.at("name"), value, choices, definition.at("description"), place.draft);
}

const Plugins known_parameters{
    {"StringParameterDefinition", parameter},
    {"TextParameterDefinition", parameter},
    {"BooleanParameterDefinition", parameter},
    {"ChoiceParameterDefinition", parameter},
    {"PasswordParameterDefinition", [](const Element& definition, Place& place) {
       place.bind_secret(definition.at("name"),
                         "the value of the parameter " + wording::quote(definition.at("name")),
                         false);
     }}};

const Plugins known_properties{
    {"BuildDiscarderProperty",
     [](const Element& property, Place& place) { rotate(property["strategy"], place.draft); }},
    {"DisableConcurrentBuildsJobProperty",
     [](const Element&, Place& place) { place.draft.keys["max_concurrent"] = 1; }},
    {"AuthorizationMatrixProperty",
     [](const Element&, Place& place) {
       place.draft.note("Jenkins's rights to the job are not carried over; give it a `team`");
     }},
    {"ParametersDefinitionProperty", ignore},
    {"PipelineTriggersJobProperty", ignore},  // These are read apart.
    {"GithubProjectProperty", ignore},
    {"GitLabConnectionProperty", ignore},
    {"RebuildSettings", ignore},
    {"DiskUsageProperty", ignore},
    {"DurabilityHintJobProperty", ignore},
    {"DisableResumeJobProperty", ignore},
    {"JiraProjectProperty", ignore}};

}  // namespace

std::string with_braces(std::string text) {
  RE2::GlobalReplace(&text, R"(\$(\w+))", R"(${\1})");
  return text;
}

void forbid(const Element& element, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const std::string value = element.at(key); !value.empty() && value != "false") {
      give_up(element.name + " with " + key);
    }
  }
}

void use_tool(const std::string& name, Place& place) {
  if (!name.empty() && !name.starts_with('(')) {  // As in "(System)".
    add_once(place.stage.keys["tools"], place.draft.tool(name));
  }
}

void run_maven(const Element& settings, const std::string& pom, const std::string& goals,
               const std::string& options, Place place) {
  for (const char* key : {"settings", "globalSettings"}) {
    if (!settings[key].tag.empty() && !settings[key].name.starts_with("Default")) {
      give_up("Maven with settings of Jenkins's");
    }
  }
  use_tool(settings.at("mavenName"), place);
  if (!options.empty()) {
    place.define("MAVEN_OPTS", Text::plain(with_braces(options)), true);
  }
  add_script(
      "mvn -B" + (pom.empty() || pom == "pom.xml" ? "" : " -f" + as_words(pom)) +
          (settings.at("injectBuildVariables") == "false" ? ""
                                                          : parameters_as_properties(place.draft)) +
          (settings.is_true("usePrivateRepository")
               ? R"( "-Dmaven.repo.local=$WORKSPACE/.repository")"
               : "") +
          as_properties(settings.at("properties")) + as_words(goals),
      place);
}

void rotate(const Element& rotator, Draft& draft) {
  keep_builds(rotator.at("numToKeep"), rotator.at("daysToKeep"), draft);
}

const Plugins& plugins_for(Section section) {
  static const std::array all{&known_builders, &known_publishers, &known_wrappers,
                              &known_triggers, &known_parameters, &known_properties};
  return *all.at(static_cast<std::size_t>(section));
}

}  // namespace drover::import
