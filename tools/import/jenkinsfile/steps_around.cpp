// The steps that have a block of further steps.
#include <fmt/format.h>

#include <boost/algorithm/string.hpp>

#include "config/rules.hpp"
#include "tools/import/jenkinsfile/steps.hpp"
#include "tools/import/limits.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

void plainly(const Call& call, Place& place) { translate_steps(call.body(), place); }

/// If any of it is code, that may decide about all the rest.
void script(const Call& call, Place& place) {
  for (const Tokens statement : call.body()) {
    if (!statement.front().is("currentBuild")) {
      Call::from(statement);
    }
  }
  plainly(call, place);
}

void dir(const Call& call, Place& place) {
  std::string path = place.values().text(call.main("path")).with(place.scope.known).spelled();
  Place inner = place;
  if (constexpr std::string_view top = "${WORKSPACE}";
      path == top || path.starts_with("${WORKSPACE}/")) {
    path.erase(0, top.size() + 1);
    inner.scope.folder.clear();
  }
  std::vector<std::string> parts = split_list(inner.scope.folder + "/" + path, "/");
  std::erase(parts, ".");
  if (path.starts_with('/') || path.starts_with("${HOME}") || path.starts_with("${WORKSPACE") ||
      std::ranges::count(parts, "..") > 0) {
    give_up("dir outside the workspace");
  }
  inner.scope.folder = boost::join(parts, "/");
  plainly(call, inner);
}

void with_env(const Call& call, Place& place) {
  Place inner = place;
  for (const Tokens item : items_of(call.main("overrides"))) {
    Text value = place.values().text(item);
    const std::string first =
        value.pieces.empty() || value.pieces[0].is_variable ? "" : value.pieces[0].text;
    const std::size_t sign = first.find('=');
    if (sign == std::string::npos) {
      give_up("withEnv without a fixed name");
    }
    value.pieces[0].text.erase(0, sign + 1);
    const std::string name = first.substr(0, std::min(sign, first.find('+')));
    if (name.size() < sign) {  // PATH+ANY puts it in front.
      value.append(Text::plain(":"));
      value.append(Text::variable(name));
    }
    inner.define(name, value, true);
  }
  plainly(call, inner);
}

void with_credentials(const Call& call, Place& place) {
  Place inner = place;
  for (const Tokens item : items_of(call.main("bindings"))) {
    const Call binding = Call::from(item);
    std::map<std::string, std::string> variables;
    for (const auto& [key, value] : binding.named) {
      variables[key] = place.values().constant(value);
    }
    bind_credential(binding.name, variables["credentialsId"], variables, inner);
  }
  plainly(call, inner);
}

void with_aws(const Call& call, Place& place) {
  call.allow({"credentials", "region"});
  Place inner = place;
  if (call.is_set("credentials")) {
    bind_credential("aws", place.values().constant(call.at("credentials")), {}, inner);
  }
  for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION"}) {
    if (call.is_set("region")) {
      inner.define(name, place.values().text(call.at("region")), true);
    }
  }
  plainly(call, inner);
}

void ssh_agent(const Call& call, Place& place) {
  Place inner = place;
  inner.scope.prologue.emplace_back(
      R"sh(eval "$(ssh-agent -s)" >/dev/null)sh");  // It ends with the stage.
  for (const Tokens item : items_of(call.main("credentials"))) {
    const std::string name =
        place.add_secret(origin_of("private key", place.values().constant(item)), "SSH_KEY");
    inner.scope.prologue.push_back("printenv " + name + " | ssh-add -q -");
  }
  plainly(call, inner);
}

/// withMaven, withAnt, nodejs and their like.
void with_tools(const Call& call, Place& place) {
  call.allow({"maven", "jdk", "installation", "nodeJSInstallationName", "traceability"});
  const std::string own_kind = call.name == "withAnt" ? "ant" : call.name;
  for (const Tokens name : call.arguments) {
    place.add_tool(own_kind, place.values().tool(name));
  }
  for (const auto& [key, name] : call.named) {
    if (key != "traceability" && call.is_set(key)) {
      place.add_tool(key == "maven" || key == "jdk" ? key : own_kind, place.values().tool(name));
    }
  }
  if (call.name == "withMaven") {
    place.draft.note(
        "withMaven keeps reports and jars by itself; name those that you want in `tests` and "
        "`artifacts`");
  }
  plainly(call, place);
}

/// Whether the block is all of the stage, so that one of the stage's keys can stand for it.
bool can_lift(const Place& place, const char* key) {
  return place.is_whole_stage && !place.stage.keys.contains(key);
}

/// Null if there is no step, or one that is left out.
Json* as_one_step(const Call& call, Place place) {
  place.is_whole_stage = false;
  const std::size_t first = place.steps().size();
  plainly(call, place);
  return place.join_steps_from(first);
}

void timeout(const Call& call, Place& place) {
  const std::string time = place.values().duration(call, "minutes");
  const bool had_question = place.stage.keys.contains("approval");
  if (can_lift(place, "timeout")) {
    place.stage.keys["timeout"] = time;
    plainly(call, place);
  } else if (Json* step = as_one_step(call, place)) {
    (*step)["timeout"] = time;
  }
  if (!had_question && place.stage.keys.contains("approval")) {
    place.draft.note(endless_approval);
  }
}

void retry(const Call& call, Place& place) {
  call.allow({"count"});
  const std::uint32_t tries =
      std::clamp<std::uint32_t>(place.values().number(call.main("count")), 1, limits::retries);
  if (can_lift(place, "retry") && can_lift(place, "timeout") &&
      place.stage.is_shared) {  // Another attempt finds the same files.
    place.stage.keys["retry"]["failure"] = tries - 1;
    plainly(call, place);
  } else if (Json* step = as_one_step(call, place)) {
    const std::string once = joined_script(Json::array({*step}));
    *step = Json::object();
    (*step)["sh"] = fmt::format(
        "set +e\nfor try in $(seq {}); do\n(set -e\n{}\n)\nstatus=$?; [ $status != 0 ] || "
        "break\ndone\nexit $status",
        tries, once);
  }
}

void lock(const Call& call, Place& place) {
  call.allow({"resource"});
  const std::string name = place.values().early(call.main("resource"));
  check_title("a lock", name);
  if (place.stage.keys.value("lock", name) != name || place.is_finally) {
    give_up("a second lock in a stage");
  }
  if (!place.is_whole_stage) {
    place.draft.note("a lock is held for its whole stage");
  }
  place.stage.keys["lock"] = name;
  plainly(call, place);
}

void catch_error(const Call& call, Place& place) {
  call.allow({"buildResult", "stageResult", "message", "catchInterruptions"});
  const std::string result = call.name == "warnError" ? "UNSTABLE"
                             : call.find("buildResult")
                                 ? place.values().constant(call.at("buildResult"))
                                 : "FAILURE";
  if (!can_lift(place, "allow_failure") || (result != "UNSTABLE" && result != "SUCCESS")) {
    give_up(call.name + (place.is_whole_stage ? " that fails the build and goes on"
                                              : " around a part of a stage"));
  }
  if (result == "SUCCESS") {
    place.draft.note(
        "a failure that is allowed makes the build unstable, where Jenkins's stayed a success");
  }
  place.stage.keys["allow_failure"] = true;
  plainly(call, place);
}

/// Steps find a file with the secret's content in `variable`.
void bind_file(const std::string& variable, const std::string& origin, Place& place) {
  check_variables("", {{variable, ""}});
  const std::string secret = place.add_secret(origin, variable + "_CONTENT");
  place.scope.known.erase(variable);
  place.scope.files.insert(variable);
  place.scope.prologue.push_back(
      fmt::format(R"sh(export {0}="$(mktemp -p "$WORKSPACE_TMP")"; printenv {1} > "${0}")sh",
                  variable, secret));
}

}  // namespace

void bind_credential(const std::string& kind, const std::string& credential,
                     const std::map<std::string, std::string>& variables, Place& place) {
  // A binding's name, or the start of its class's. Then each argument, and the part that it gets.
  using Parts = std::map<std::string, std::string>;
  const Parts aws{{"accessKeyVariable", "access key"}, {"secretKeyVariable", "secret key"}};
  const std::map<std::string, Parts> kinds{
      {"string", {{"variable", ""}}},
      {"file", {{"variable", "file"}}},
      {"usernamecolonpassword", {{"variable", "USER:PASSWORD"}}},
      {"usernamepassword",
       {{"usernameVariable", "user name"},
        {"passwordVariable", "password"},
        {"variable", "USER:PASSWORD"}}},
      {"sshuserprivatekey",
       {{"keyFileVariable", "private key"},
        {"usernameVariable", "user name"},
        {"passphraseVariable", "passphrase"}}},
      {"aws", aws},
      {"amazonwebservices", aws}};
  const auto found = std::ranges::find_if(
      kinds, [&](const auto& one) { return boost::istarts_with(kind, one.first); });
  if (found == kinds.end()) {
    give_up("credentials of the kind " + kind);
  }
  Parts names = variables;
  names.insert(
      {{"accessKeyVariable", "AWS_ACCESS_KEY_ID"}, {"secretKeyVariable", "AWS_SECRET_ACCESS_KEY"}});
  for (const auto& [key, part] : found->second) {
    if (names[key].empty()) {
      continue;
    }
    if (part == "file" || part == "private key") {
      bind_file(names[key], origin_of(part, credential), place);
    } else {
      place.bind_secret(names[key], origin_of(part, credential), true);
    }
  }
}

Translations steps_around() {
  return {{"script", script},
          {"dir", dir},
          {"withEnv", with_env},
          {"withCredentials", with_credentials},
          {"withAWS", with_aws},
          {"sshagent", ssh_agent},
          {"withMaven", with_tools},
          {"withAnt", with_tools},
          {"withGradle", with_tools},
          {"nodejs", with_tools},
          {"timeout", timeout},
          {"retry", retry},
          {"lock", lock},
          {"catchError", catch_error},
          {"warnError", catch_error},
          {"ansiColor", plainly},
          {"timestamps", plainly}};
}

}  // namespace drover::import
