#include "tools/import/jenkinsfile/steps.hpp"

#include <boost/algorithm/string.hpp>

#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/import/shell.hpp"

namespace drover::import {
namespace {

void shell(const Call& call, Place& place) {
  call.allow({"script", "label", "encoding", "returnStdout"});
  place.add_script(script_of(place.values().text(call.main("script")), place.scope, place.draft));
  if (const auto label = result_of([&] { return place.values().constant(call.at("label")); });
      label && result_of([&] { check_title("", label.value()); })) {
    place.steps().back()["name"] = label.value();
  }
}

/// A shell's echo would take backslashes for escapes, and a first dash for an option.
std::string printing(const Text& message) {
  const bool is_plain = !message.has_variables() && !message.spelled().starts_with('-') &&
                        message.spelled().find('\\') == std::string::npos;
  return (is_plain ? "echo " : R"(printf '%s\n' )") + shell_word(message);
}

void echo(const Call& call, Place& place) {
  place.add_script(printing(place.values().text(call.main("message"))), false);
}

void error(const Call& call, Place& place) {
  place.add_script(printing(place.values().text(call.main("message"))) + "; exit 1");
}

void sleep(const Call& call, Place& place) {
  const Duration time = parse_duration(place.values().duration(call, "seconds"));
  place.add_script("sleep " + std::to_string(std::chrono::ceil<std::chrono::seconds>(time).count()),
                   false);
}

void write_file(const Call& call, Place& place) {
  call.allow({"file", "text"});
  const std::string file = shell_word(place.values().text(call.at("file")));
  place.add_script("mkdir -p \"$(dirname " + file + ")\"\nprintf %s " +
                   shell_word(place.values().text(call.at("text"))) + " > " + file);
}

/// It becomes the stage's question, so nothing of consequence may have come before.
void input(const Call& call, Place& place) {
  call.allow({"message", "ok", "id"});
  if (place.stage.has_worked() || place.is_finally || place.stage.keys.contains("approval")) {
    give_up("input after other steps");
  }
  place.stage.keys["approval"] = place.values().spelled(call.main("message"));
}

void require_post_of_pipeline(const Call& call, const Place& place) {
  if (place.occasions.is_null()) {
    give_up(call.name + " outside the pipeline's post");
  }
}

void mail(const Call& call, Place& place) {
  require_post_of_pipeline(call, place);
  call.allow({"to", "cc", "recipients", "subject", "body", "from", "replyTo", "mimeType", "charset",
              "attachLog", "compressLog", "notifyEveryUnstableBuild", "recipientProviders",
              "sendToIndividuals"});
  std::vector<std::string> addresses;
  for (const char* key : {"to", "cc", "recipients"}) {
    if (call.is_set(key)) {
      std::ranges::copy(split_list(place.values().constant(call.at(key)), ",; \t\n"),
                        std::back_inserter(addresses));
    }
  }
  notify_by_mail(call.name == "Mailer" ? Json{"failure", "unstable", "fixed"} : place.occasions,
                 addresses, place.draft);
  if (call.is_set("recipientProviders") || call.is_set("sendToIndividuals")) {
    place.draft.note(
        "mail goes only to the addresses that the file names; `authors: true` adds the commits' "
        "authors");
  }
}

void slack(const Call& call, Place& place) {
  require_post_of_pipeline(call, place);
  const std::string channel =
      call.is_set("channel") ? place.values().constant(call.at("channel")) : "";
  const std::string secret = place.draft.secret(
      "the URL of a Slack webhook" + (channel.empty() ? "" : " for " + wording::quote(channel)),
      "SLACK_URL");
  add_once(place.draft.keys["notify"], {{"on", place.occasions}, {"url_secret", secret}});
  place.draft.note("notifications have drover's own words, and no attachments");
}

const Translations& table();

/// step([$class: 'Name', ...]), or the same with wrap.
void step_by_class(const Call& call, Place& place) {
  static const std::map<std::string, std::string> steps{{"ArtifactArchiver", "archiveArtifacts"},
                                                        {"JUnitResultArchiver", "junit"},
                                                        {"JavadocArchiver", "javadoc"},
                                                        {"Mailer", "mail"},
                                                        {"AnsiColorBuildWrapper", "ansiColor"},
                                                        {"TimestamperBuildWrapper", "timestamps"},
                                                        {"WsCleanup", "cleanWs"}};
  Call inner = call;
  inner.name = place.values().constant(call.at("$class"));
  inner.named.erase("$class");
  if (!steps.contains(inner.name)) {
    give_up("the step " + inner.name);
  }
  table().at(steps.at(inner.name))(inner, place);
}

const Translations& table() {
  static const Translations all = [] {
    Translations rows{{"sh", shell},
                      {"echo", echo},
                      {"print", echo},
                      {"println", echo},
                      {"error", error},
                      {"sleep", sleep},
                      {"writeFile", write_file},
                      {"input", input},
                      {"mail", mail},
                      {"emailext", mail},
                      {"slackSend", slack},
                      {"step", step_by_class},
                      {"wrap", step_by_class}};
    rows.merge(steps_around());
    rows.merge(steps_with_files());
    return rows;
  }();
  return all;
}

/// It only changes what Jenkins shows.
bool is_cosmetic(Tokens statement) {
  return statement.front().is("buildName") || statement.front().is("buildDescription") ||
         (statement.size() == 5 && statement[0].is("currentBuild") && statement[3].is("=") &&
          (statement[2].is("displayName") || statement[2].is("description")));
}

}  // namespace

void translate_steps(const std::vector<Tokens>& statements, const Place& place) {
  Place own = place;
  own.is_whole_stage = place.is_whole_stage && statements.size() == 1;
  for (const Tokens statement : statements) {
    own.attempt(statement, [&] {
      if (is_cosmetic(statement)) {
        return;
      }
      const Call call = Call::from(statement);
      const auto row = table().find(call.name);
      if (row == table().end() || place.draft.groovy_names.contains(call.name + "()")) {
        give_up("the step " + call.name);
      }
      row->second(call, own);
    });
  }
}

void notify_by_mail(const Json& occasions, const std::vector<std::string>& addresses,
                    Draft& draft) {
  if (addresses.empty()) {
    give_up("mail without an address");
  }
  for (const std::string& address : addresses) {
    if (!result_of([&] { check_mail_address(address); })) {
      give_up("mail to something else than an address");
    }
  }
  add_once(draft.keys["notify"], {{"on", occasions}, {"email", addresses}});
  draft.note("notifications have drover's own words, and no attachments");
}

}  // namespace drover::import
