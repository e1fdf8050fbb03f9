#include "tools/import/config_xml.hpp"

#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "config/git_url.hpp"
#include "config/wording.hpp"
#include "messages/job.hpp"
#include "tools/import/directives.hpp"
#include "tools/import/element.hpp"
#include "tools/import/jenkinsfile.hpp"
#include "tools/import/shell.hpp"
#include "tools/import/steps.hpp"
#include "tools/import/yaml.hpp"

namespace drover::import {
namespace {

using Table = std::map<std::string, void (*)(const Element&, Place&), std::less<>>;

constexpr std::size_t quoted_lines = 40;

void ignore(const Element&, Place&) {}

/// Jenkins expands $NAME in most fields, and drover only ${NAME}.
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

void use_tool(const std::string& name, Place& place) {
  if (!name.empty() && !name.starts_with('(')) {  // As in "(System)".
    add_once(place.stage.keys["tools"], place.draft.tool(name));
  }
}

std::string as_properties(const std::string& lines) {
  std::string words;
  for (const std::string& line : split_list(lines, "\r\n")) {
    if (line.find_first_of("\"`\\") != std::string::npos) {
      give_up("arguments that a shell would read differently");
    }
    words += line.starts_with('#') ? "" : " \"-D" + line + "\"";
  }
  return words;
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
  add_script("mvn -B" + (pom.empty() || pom == "pom.xml" ? "" : " -f" + as_words(pom)) +
                 as_properties(settings.at("properties")) + as_words(goals),
             place);
}

const Table builders{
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
       add_script("ant" + as_properties(ant.at("properties")) + as_words(ant.at("targets")), place);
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

const Table publishers{
    {"ArtifactArchiver",
     [](const Element& archiver, Place& place) {
       forbid(archiver, {"excludes"});
       keep_artifacts(with_braces(archiver.at("artifacts")), place);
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

const Table wrappers{{"BuildTimeoutWrapper",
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
                          bind_credential(binding.name, binding.at("credentialsId"), variables,
                                          place);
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
                     {"MaskPasswordsBuildWrapper", ignore}};

const Table triggers{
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

const Table parameters{{"StringParameterDefinition", parameter},
                       {"TextParameterDefinition", parameter},
                       {"BooleanParameterDefinition", parameter},
                       {"ChoiceParameterDefinition", parameter},
                       {"PasswordParameterDefinition", [](const Element& definition, Place& place) {
                          place.bind_secret(
                              definition.at("name"),
                              "the value of the parameter " + wording::quote(definition.at("name")),
                              false);
                        }}};

void rotate(const Element& rotator, Draft& draft) {
  keep_builds(rotator.at("numToKeep"), rotator.at("daysToKeep"), draft);
}

const Table properties{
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

/// Plugins give every job a property, whether or not it uses them.
bool is_switched_off(const Element& element) {
  static const std::set<std::string> blanks{"", "false", "0", "-1"};
  const auto says_so = [&](const char* key) { return element.at(key) == "false"; };
  return std::ranges::any_of(std::array{"on", "enabled", "throttleEnabled", "useJobPriority"},
                             says_so) ||
         (blanks.contains(boost::trim_copy(element.text)) &&
          std::ranges::all_of(element.children, is_switched_off));
}

class Config {
 public:
  Config(std::string_view text, Draft& draft)
      : root_(Element::parse(text)), draft_(draft), place_{draft, stage_} {
    boost::split(lines_, text, [](char letter) { return letter == '\n'; });
  }

  void translate() {
    const bool is_maven = root_.tag == "maven2-moduleset";
    const bool is_pipeline = root_.tag == "flow-definition";
    if (root_.tag != "project" && !is_maven && !is_pipeline) {
      throw SyntaxFault{root_.line,
                        "this is a " + wording::quote(root_.name) +
                            ", and only a freestyle, a Maven or a Pipeline job can be imported"};
    }
    read_common();
    if (is_pipeline) {
      return read_pipeline(root_["definition"]);
    }
    if (!root_.is_true("concurrentBuild")) {
      draft_.keys["max_concurrent"] = 1;
    }
    attempt(root_["assignedNode"], [&] {
      if (!root_.at("assignedNode").empty()) {
        stage_.keys["labels"] = draft_.labels(root_.at("assignedNode"));
      }
    });
    attempt(root_["customWorkspace"], [&] { forbid(root_, {"customWorkspace"}); });
    use_tool(root_.at("jdk"), place_);
    read_all(root_["buildWrappers"], wrappers);
    attempt(root_["scm"], [&] { read_scm(root_["scm"]); });
    for (const char* key : {"builders", "prebuilders"}) {
      read_all(root_[key], builders);
    }
    if (is_maven) {
      read_maven();
    }
    for (const char* key : {"publishers", "reporters"}) {
      read_all(root_[key], publishers);
    }
    draft_.add_as_whole(stage_);
  }

 private:
  void read_common() {
    if (const std::string description = boost::erase_all_copy(root_.at("description"), "\r");
        !description.empty()) {
      draft_.keys["description"] = description;
    }
    if (root_.is_true("disabled")) {
      draft_.note("the job is disabled in Jenkins; `drover jobs disable` does the same");
    }
    if (!root_.at("authToken").empty()) {
      draft_.note(
          "its token for remote builds is not carried over; `drover tokens create --jobs` makes "
          "one");
    }
    rotate(root_["logRotator"], draft_);
    read_all(root_["properties/hudson.model.ParametersDefinitionProperty/parameterDefinitions"],
             parameters);
    read_all(root_["properties"], properties);
    read_all(root_["triggers"], triggers);
    read_all(
        root_["properties/"
              "org.jenkinsci.plugins.workflow.job.properties.PipelineTriggersJobProperty/triggers"],
        triggers);
  }

  void read_pipeline(const Element& definition) {
    const Json failures = stage_.keys.value("steps", Json::array());
    stage_.keys.erase("steps");
    draft_.add_as_whole(stage_);
    draft_.fail_first(failures);
    if (definition.name != "CpsFlowDefinition") {
      draft_.needs_source = true;
      return draft_.attempt(definition.line, source_of(definition), [&] {
        read_scm(definition["scm"]);
        give_up(
            "a Jenkinsfile in the repository; import that file, and name its job file as the "
            "source's `file`");
      });
    }
    // It comes from no repository, so Jenkins checks nothing out.
    draft_.skips_checkout = true;
    translate_jenkinsfile(script_ = boost::erase_all_copy(definition["script"].text, "\r"),
                          definition["script"].line, draft_);
  }

  void read_maven() {
    attempt(root_["goals"].tag.empty() ? root_["rootModule"] : root_["goals"], [&] {
      run_maven(root_, root_.at("rootPOM"),
                root_.at("goals").empty() ? "install" : root_.at("goals"), root_.at("mavenOpts"),
                place_);
      keep_tests("**/surefire-reports/TEST-*.xml,**/failsafe-reports/TEST-*.xml", true, place_);
      if (!root_.is_true("archivingDisabled")) {
        keep_artifacts("**/target/*.?ar", place_);
      }
      draft_.note(
          "a failed test fails Maven, unless it gets -Dmaven.test.failure.ignore as in Jenkins");
    });
    if (!root_["postbuilders"].children.empty() &&
        root_.at("runPostStepsIfResult/name") == "FAILURE") {
      draft_.note(
          "the post steps run only if Maven has passed; `finally` has those that always run");
    }
    read_all(root_["postbuilders"], builders);
  }

  void read_scm(const Element& scm) {
    if (scm.tag.empty() || scm.name == "NullSCM") {
      draft_.needs_source = false;
      draft_.skips_checkout = true;
      return;
    }
    const auto& remotes = scm["userRemoteConfigs"].children;
    const auto& branches = scm["branches"].children;
    draft_.has_own_git = true;
    if (scm.name != "GitSCM" || remotes.size() != 1 || branches.size() != 1) {
      give_up(scm.name == "GitSCM" ? "git with several repositories or branches" : scm.name);
    }
    if (remotes[0].at("refspec") != "+refs/heads/*:refs/remotes/origin/*") {
      forbid(remotes[0], {"refspec"});
    }
    Json more = Json::object();
    for (const Element& extension : scm["extensions"].children) {
      read_extension(extension, more);
    }
    const std::string url = with_braces(remotes[0].at("url"));
    const std::string branch = with_braces(branches[0].at("name"));
    const std::string credential = remotes[0].at("credentialsId");
    if (!draft_.needs_source) {
      return add_git_step(url, branch, credential, more, place_);
    }
    GitUrl::parse(url);
    if (more.contains("folder") || boost::contains(branch, "$")) {
      give_up("polling git for a folder, or for a branch that is a variable");
    }
    Json source{{"url", url}};
    source.update(more);
    if (const std::string name = bare_branch(branch); !name.empty() && name != "**") {
      source["branches"] = name;
    }
    if (!credential.empty()) {
      source["credentials"] = git_secret(credential, draft_);
    }
    draft_.keys["source"] = source;
  }

  void read_extension(const Element& extension, Json& more) {
    if (extension.name == "CloneOption") {
      if (extension.is_true("shallow")) {
        more["depth"] =
            RE2::FullMatch(extension.at("depth"), "[1-9][0-9]{0,5}") ? extension.at("depth") : "1";
      }
    } else if (extension.name == "SubmoduleOption") {
      more["submodules"] = !extension.is_true("disableSubmodules");
    } else if (extension.name == "RelativeTargetDirectory") {
      more["folder"] = with_braces(extension.at("relativeTargetDir"));
    } else if (extension.name.starts_with("Clean") || extension.name == "WipeWorkspace") {
      stage_.keys["clean"] = true;
    } else if (extension.name != "GitLFSPull" && extension.name != "PruneStaleBranch") {
      give_up("git with " + extension.name);
    }
  }

  void read_all(const Element& list, const Table& table) {
    for (const Element& element : list.children) {
      attempt(element, [&] {
        if (table.contains(element.name)) {
          table.at(element.name)(element, place_);
        } else if (&table != &properties || !is_switched_off(element)) {
          give_up(element.name);
        }
      });
    }
  }

  void attempt(const Element& element, const std::function<void()>& translate) {
    place_.attempt(element.line, source_of(element), translate);
  }

  /// Its first lines, without whatever may be a password.
  std::string source_of(const Element& element) const {
    static const RE2 encrypted(R"(\{[A-Za-z0-9+/]{20,}=*\})");
    static const RE2 secret(
        R"((?i)(<[\w.-]*(password|passphrase|secret|token|apikey)[\w.-]*>)[^<]+)");
    std::vector<std::string> kept;
    for (std::size_t line = element.line;
         line > 0 && line <= std::min(element.last_line, element.line + quoted_lines); ++line) {
      RE2::GlobalReplace(&kept.emplace_back(lines_.at(line - 1)), encrypted, "...");
      RE2::GlobalReplace(&kept.back(), secret, R"(\1...)");
    }
    return boost::trim_copy(dedented(boost::join(kept, "\n")));
  }

  Element root_;
  std::vector<std::string> lines_;
  std::string script_;
  Draft& draft_;
  Stage stage_;
  Place place_;
};

}  // namespace

void translate_config_xml(std::string_view text, Draft& draft) { Config(text, draft).translate(); }

}  // namespace drover::import
