// The steps that fetch, keep and remove files.
#include <re2/re2.h>

#include <boost/algorithm/string.hpp>

#include "config/rules.hpp"
#include "tools/import/jenkinsfile/steps.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

constexpr auto wipe_script = "find . -mindepth 1 -delete";

std::vector<std::string> globs_in(const std::string& patterns, const Place& place) {
  std::vector<std::string> globs = split_list(patterns, ",");
  for (std::string& glob : globs) {
    glob.erase(0, glob.starts_with("./") ? 2 : 0);
    glob.insert(0, place.scope.folder.empty() ? "" : place.scope.folder + "/");
    std::string bare = glob;
    for (const std::string& name : place.scope.axes) {
      boost::erase_all(bare, "${" + name + "}");
    }
    if (boost::contains(bare, "${") || !result_of([&] { check_glob(glob); })) {
      give_up("files that are named with a variable, or outside the workspace");
    }
  }
  return globs;
}

std::string patterns_in(Tokens expression, const Place& place) {
  return place.values().text(expression).with(place.scope.known).spelled();
}

void archive(const Call& call, Place& place) {
  call.allow({"artifacts", "includes", "allowEmptyArchive", "fingerprint", "onlyIfSuccessful",
              "followSymlinks", "caseSensitive", "defaultExcludes"});
  keep_artifacts(patterns_in(call.main(call.name == "archive" ? "includes" : "artifacts"), place),
                 place, call.is_set("allowEmptyArchive"));
}

void publish_html(const Call& call, Place& place) {
  const Call target = call.find("target") ? Call::from(call.at("target")) : call;
  const std::string folder = patterns_in(target.at("reportDir"), place);
  keep_artifacts(
      folder.empty() || folder == "." ? patterns_in(target.at("reportFiles"), place) : folder,
      place);
  place.draft.note("an HTML report is among the build's artifacts, where the page can show it");
}

void javadoc(const Call& call, Place& place) {
  keep_artifacts(patterns_in(call.at("javadocDir"), place), place);
}

void junit(const Call& call, Place& place) {
  call.allow({"testResults", "allowEmptyResults", "keepLongStdio", "keepProperties",
              "healthScaleFactor", "skipPublishingChecks", "stdioRetention", "checksName",
              "testDataPublishers", "skipOldReports", "keepTestNames"});
  const std::string patterns = patterns_in(call.main("testResults"), place);
  if (!place.stage.has_worked()) {  // An earlier stage has written them, and only new ones count.
    Place top = place;
    top.scope = {};
    for (const std::string& glob : globs_in(patterns, place)) {
      const std::string path =
          "./" + boost::replace_all_copy(boost::replace_all_copy(glob, "**/", "*"), "**", "*");
      top.add_script("find . -type f -path " + shell_word(path) + " -exec touch {} +", false);
    }
  }
  keep_tests(patterns, call.is_set("allowEmptyResults"), place);
}

void stash(const Call& call, Place& place) {
  call.allow({"name", "includes", "allowEmpty", "useDefaultExcludes"});
  const std::string name = place.values().spelled(call.main("name"));
  keep_artifacts(call.is_set("includes") ? patterns_in(call.at("includes"), place) : "**", place);
  place.draft.stashes[name] = {.folder = place.scope.folder};
  place.draft.note(
      "a stash is taken with its stage's artifacts when that ends, and unstash gets all of those");
}

/// Inputs are put in place before the first step.
void unstash(const Call& call, Place& place) {
  const auto found = place.draft.stashes.find(place.values().spelled(call.main("name")));
  if (found == place.draft.stashes.end() || found->second.stage.empty()) {
    give_up("unstash of what no earlier stage has stashed");
  }
  if (found->second.folder != place.scope.folder || place.stage.has_worked()) {
    give_up("unstash after other steps, or into another folder");
  }
  add_once(place.stage.keys["inputs"], found->second.stage);
  place.stage.files = place.stage.files == Files::none ? Files::others : place.stage.files;
}

bool has_git_step(const Stage& stage) {
  const Json steps = stage.keys.value("steps", Json());
  return std::any_of(steps.begin(), steps.end(),
                     [](const Json& step) { return step.contains("git"); });
}

/// drover collects files when the stage ends, so a wipe before that would lose them.
void wipe(const Call& call, Place& place) {
  call.allow({"notFailBuild", "disableDeferredWipeout", "deleteDirs", "cleanWhenAborted",
              "cleanWhenFailure", "cleanWhenNotBuilt", "cleanWhenSuccess", "cleanWhenUnstable",
              "cleanupMatrixParent"});
  Stage& stage = place.stage;
  Place where = place;
  where.scope.folder = call.name == "deleteDir" ? place.scope.folder : "";
  const bool is_whole = where.scope.folder.empty();
  const bool collects = stage.keys.contains("artifacts") || stage.keys.contains("tests");
  if (is_whole && place.is_last) {  // The next build may as well do it.
    (stage.is_shared ? place.draft.keys : stage.keys)["clean"] = true;
    place.draft.note("the workspace is emptied before each build, and not after one");
  } else if (collects) {
    give_up(call.name + " after files that are kept");
  } else if (is_whole && !stage.has_worked() && !has_git_step(stage) && !place.is_finally &&
             !stage.keys.contains("inputs") && !(stage.is_shared && stage.has_neighbours)) {
    stage.keys.update({{"clean", true}, {"checkout", false}});
    stage.files = Files::none;
  } else {
    where.add_script(wipe_script);
    stage.files = is_whole && !place.is_finally ? Files::none : stage.files;
  }
}

/// A checkout comes before the first step, and in a shared workspace only once unless that is
/// emptied.
void check_out_source(Place& place) {
  Stage& stage = place.stage;
  place.draft.needs_source = true;
  if (stage.files == Files::checkout && place.scope.folder.empty()) {
    return;
  }
  if (stage.has_worked() || place.is_finally || !place.scope.folder.empty()) {
    give_up("checkout scm after other steps, or into a folder");
  }
  if (stage.is_shared && !place.draft.skips_checkout && !stage.keys.contains("clean")) {
    if (stage.files != Files::none || stage.has_neighbours) {
      give_up("checkout scm into a workspace that has other files");
    }
    stage.keys["clean"] = true;
  }
  stage.keys["checkout"] = true;
  stage.files = Files::checkout;
}

void checkout(const Call& call, Place& place) {
  const Call scm = call.find("$class") ? call : Call::from(call.main("scm"));
  if (scm.name == "scm") {
    return check_out_source(place);
  }
  scm.allow({"$class", "branches", "userRemoteConfigs", "extensions", "gitTool", "browser"});
  const auto only = [&](const char* key) {
    if (items_of(scm.at(key)).size() != 1) {
      give_up(std::string("checkout with several ") + key);
    }
    return Call::from(items_of(scm.at(key)).front());
  };
  const Call remote = only("userRemoteConfigs");
  remote.allow({"url", "credentialsId", "name"});
  Json more = Json::object();
  for (const Tokens item :
       scm.is_set("extensions") ? items_of(scm.at("extensions")) : std::vector<Tokens>()) {
    const Call extension = Call::from(item);
    const auto setting = [&](const char* key) {
      return extension.is_set(key) ? place.values().spelled(extension.at(key)) : "";
    };
    read_git_extension(extension.name, setting, more, place);
  }
  const Values values = place.values();
  add_git_step(values.spelled(remote.at("url")),
               scm.is_set("branches") ? values.spelled(only("branches").at("name")) : "master",
               remote.is_set("credentialsId") ? values.constant(remote.at("credentialsId")) : "",
               more, place);
}

void git(const Call& call, Place& place) {
  call.allow({"url", "branch", "credentialsId", "changelog", "poll"});
  const Values values = place.values();
  add_git_step(values.spelled(call.main("url")),
               call.is_set("branch") ? values.spelled(call.at("branch")) : "master",
               call.is_set("credentialsId") ? values.constant(call.at("credentialsId")) : "",
               Json::object(), place);
}

}  // namespace

void keep_artifacts(const std::string& patterns, const Place& place, bool may_be_empty) {
  if (!may_be_empty) {
    place.draft.note("artifacts that are missing don't fail the build");
  }
  for (const std::string& glob : globs_in(patterns, place)) {
    add_once(place.stage.keys["artifacts"], glob);
  }
}

void keep_tests(const std::string& patterns, bool may_be_empty, const Place& place) {
  const bool is_first = !place.stage.keys.contains("tests");
  for (const std::string& glob : globs_in(patterns, place)) {
    add_once(place.stage.keys["tests"], glob);
  }
  if (!may_be_empty) {
    place.stage.keys.erase("allow_no_tests");
    place.draft.note("test reports that are missing make the build unstable, and don't fail it");
  } else if (is_first) {
    place.stage.keys["allow_no_tests"] = true;
  }
}

void read_git_extension(const std::string& name,
                        const std::function<std::string(const char*)>& setting, Json& more,
                        const Place& place) {
  const auto is = [&](const char* start) { return boost::istarts_with(name, start); };
  if (is("CloneOption")) {
    if (setting("shallow") == "true") {
      more["depth"] = RE2::FullMatch(setting("depth"), "[1-9][0-9]{0,5}") ? setting("depth") : "1";
    }
  } else if (is("Submodule") && setting("trackingSubmodules") != "true") {
    more["submodules"] = setting("disableSubmodules") != "true";
  } else if (is("RelativeTargetDirectory")) {
    more["folder"] = setting("relativeTargetDir");
  } else if ((is("Clean") || is("WipeWorkspace")) && !place.stage.has_worked() &&
             !place.stage.has_neighbours && !place.draft.has_worked) {
    place.stage.keys["clean"] = true;
  } else if (!is("GitLFSPull") && !is("lfs") && !is("PruneStaleBranch")) {
    give_up("git with " + name);
  }
}

std::string without_password(std::string url, std::string& credential) {
  if (static const RE2 login(R"(\A(https?://)[^/@$]*:[^/@$]*@)");
      RE2::Replace(&url, login, R"(\1)")) {
    credential = "in the URL " + url;
  }
  return url;
}

std::string bare_branch(std::string branch) {
  for (const std::string_view start : {"*/", "origin/", "refs/heads/", "refs/remotes/origin/"}) {
    branch.erase(0, branch.starts_with(start) ? start.size() : 0);
  }
  return branch;
}

std::string git_secret(const std::string& credential, Draft& draft) {
  return draft.secret(origin_of("USER:PASSWORD, token or private key", credential),
                      "GIT_CREDENTIALS");
}

void add_git_step(const std::string& url, const std::string& branch, std::string credential,
                  const Json& more, const Place& place) {
  const std::string ref = bare_branch(branch);
  if (ref.find_first_of("*:") != std::string::npos || url.empty() || place.is_finally ||
      !place.scope.environment.empty()) {
    give_up("git with a pattern for its branch, or in this place");
  }
  Json step{{"url", without_password(boost::trim_copy(url), credential)}, {"ref", ref}};
  step.update(more);
  if (!place.scope.folder.empty()) {
    step["folder"] =
        place.scope.folder + (more.contains("folder") ? "/" + more.value("folder", "") : "");
  }
  if (!credential.empty()) {
    step["credentials"] = git_secret(credential, place.draft);
  }
  if (!step.contains("folder")) {
    // Work before it has used the checkout that Jenkins makes by itself.
    place.draft.has_own_git =
        place.draft.has_own_git || !(place.draft.has_worked || place.stage.has_worked());
    place.stage.files = Files::others;
  }
  place.steps().push_back({{"git", step}});
}

Translations steps_with_files() {
  return {{"archiveArtifacts", archive}, {"archive", archive}, {"publishHTML", publish_html},
          {"javadoc", javadoc},          {"junit", junit},     {"stash", stash},
          {"unstash", unstash},          {"deleteDir", wipe},  {"cleanWs", wipe},
          {"checkout", checkout},        {"git", git}};
}

}  // namespace drover::import
