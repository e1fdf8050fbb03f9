#include "tools/import/config_xml/config_xml.hpp"

#include <boost/algorithm/string.hpp>

#include "config/git_url.hpp"
#include "config/wording.hpp"
#include "tools/import/config_xml/plugins.hpp"
#include "tools/import/jenkinsfile/jenkinsfile.hpp"
#include "tools/import/jenkinsfile/steps.hpp"

namespace drover::import {
namespace {

using enum Section;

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
      : root_(Element::parse(text)), draft_(draft), place_{draft, stage_} {}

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
      return draft_.attempt(definition.line, definition.outline(), [&] {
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
      read_git_extension(
          extension.name, [&](const char* key) { return with_braces(extension.at(key)); }, more,
          place_);
    }
    std::string credential = remotes[0].at("credentialsId");
    const std::string url = without_password(with_braces(remotes[0].at("url")), credential);
    const std::string branch = with_braces(branches[0].at("name"));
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

  void read_all(const Element& list, Section section) {
    const Plugins& table = plugins_for(section);
    for (const Element& element : list.children) {
      attempt(element, [&] {
        if (table.contains(element.name)) {
          table.at(element.name)(element, place_);
        } else if (section != properties || !is_switched_off(element)) {
          give_up(element.name);
        }
      });
    }
  }

  void attempt(const Element& element, const std::function<void()>& translate) {
    if (const auto done = result_of(translate); !done) {
      place_.attempt(element.line, element.outline(), [&] { done.value(); });
    }
  }

  Element root_;
  std::string script_;
  Draft& draft_;
  Stage stage_;
  Place place_;
};

}  // namespace

void translate_config_xml(std::string_view text, Draft& draft) { Config(text, draft).translate(); }

}  // namespace drover::import
