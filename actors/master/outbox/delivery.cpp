#include "actors/master/outbox/delivery.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/trim.hpp>

#include <nlohmann/json.hpp>
#include "actors/master/forges/forge_api.hpp"
#include "actors/master/outbox/message.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"
#include "actors/platform/process.hpp"
#include "actors/streams/reports/report.hpp"
#include "actors/streams/writer/log_store.hpp"
#include "config/stages/graph.hpp"
#include "messages/build_json.hpp"

namespace drover {
namespace {

constexpr std::size_t named_tests = 5;
/// Longer than a mail server greylists.
constexpr Duration short_patience = std::chrono::minutes(15);

std::string link_to(const MasterContext& context, const BuildName& build) {
  return fmt::format("{}/job/{}/{}/", context.url, build.job, build.number);
}

std::vector<std::string> first_failed_tests(const MasterContext& context,
                                            const BuildRecord& build) {
  std::vector<std::string> names;
  for (const AttemptRecord* attempt : build.latest_attempts()) {
    if (attempt->tests.failed == 0) {
      continue;
    }
    TestReport report(context.logs->fetch(attempt->name_in(build.name), StreamKind::report), {},
                      TestReport::Only::failed);
    for (auto test = report.next(); test && names.size() < named_tests; test = report.next()) {
      names.push_back(test->class_name.empty() ? test->name : test->class_name + "." + test->name);
    }
  }
  return names;
}

Story story_of(const MasterContext& context, BuildRecord build, bool is_fixed) {
  build.stages = context.stages_of(build);
  const auto tests = result_of([&] { return first_failed_tests(context, build); });
  return {build, is_fixed, tests ? tests.value() : std::vector<std::string>(),
          context.database.read(store::ChangesSinceSuccess{build.name, build.ref()}),
          link_to(context, build.name)};
}

/// A wrong token or URL can be mended, so only a fault in the body is final.
Delivery outcome_of(const Curl::Reply& reply) {
  if (reply.status / 100 == 2) {
    return {};
  }
  Delivery delivery{.trouble = reply.complaint(), .wait = reply.wait};
  if (reply.status == 400 || reply.status == 413 || reply.status == 422) {
    delivery.patience = {};
  }
  return delivery;
}

/// GitLab has refusals that are about one commit or one ref.
Delivery outcome_on_gitlab(const Curl::Reply& reply) {
  const auto says = [&](const char* words) { return reply.body.find(words) != std::string::npos; };
  if (reply.status == 400 && says("Cannot transition status")) {
    return {};  // The commit has that state already.
  }
  Delivery delivery = outcome_of(reply);
  if ((reply.status == 404 && (says("Commit Not Found") || says("References for commit"))) ||
      (reply.status == 403 && reply.wait == Duration() && !says("insufficient_scope"))) {
    delivery.patience = short_patience;
  }
  return delivery;
}

Delivery send_status(const MasterContext& context, const Job& job, const BuildRecord& build,
                     Curl& curl, const StopSignal& stop) {
  const Forge& forge = job.source.value().forge.value();
  const Revision& revision = *build.revision;
  // A fork that offers a commit of the target must not change that one's status.
  if (revision.commit.empty() || (revision.is_from_fork() && revision.changes.empty())) {
    return {};
  }
  const Curl::Reply reply =
      ForgeApi(forge, context.secret(job.team, forge.token), curl, stop)
          .set_status({revision, "drover/" + build.name.job,
                       build.outcome ? std::optional(build.outcome->result) : std::nullopt,
                       status_text(build), link_to(context, build.name)});
  return forge.kind == ForgeKind::gitlab ? outcome_on_gitlab(reply) : outcome_of(reply);
}

Delivery send_mail(const MasterContext& context, const Notification& notification,
                   const Story& story, std::uint64_t id, Curl& curl, const StopSignal& stop) {
  const MasterSettings& settings = context.settings;
  const auto recipients = recipients_of(notification, story);
  if (recipients.empty()) {
    return {};
  }
  if (settings.smtp.empty()) {
    return {"the master was started without --smtp"};
  }
  const std::string from =
      settings.mail_from.empty() ? "drover@" + host_name() : settings.mail_from;
  const Curl::Receipt receipt =
      curl.send({settings.smtp, context.secret("", settings.smtp_credentials), from, recipients,
                 mail_text(story, from, recipients, id)},
                stop);
  return receipt.is_about_mail
             ? Delivery{receipt.trouble, receipt.is_final ? Duration() : short_patience}
             : Delivery{receipt.trouble};
}

Delivery send_post(const MasterContext& context, const std::string& team,
                   const Notification& notification, const Story& story, Curl& curl,
                   const StopSignal& stop) {
  const std::string body = fmt::format(R"({{"text":{},"build":{}}})", to_text(chat_text(story)),
                                       context.describe_build(story.build));
  const std::string url = notification.url.empty()
                              ? boost::trim_copy(context.secret(team, notification.url_secret))
                              : notification.url;
  return outcome_of(curl.call({url, "", body}, stop));
}

}  // namespace

Delivery deliver(const MasterContext& context, const OutboxEntry& entry, Curl& curl,
                 const StopSignal& stop) {
  const auto delivery = result_of([&]() -> Delivery {
    const auto build = context.database.read(store::FindBuild{entry.build});
    if (!build || (build->outcome && !entry.is_final)) {
      return {};
    }
    const auto graph = context.graph_of(*build);
    const Job& job = graph->job();
    if (!entry.notification) {
      return send_status(context, job, *build, curl, stop);
    }
    const Notification& notification = job.notify.at(*entry.notification);
    const Story story = story_of(context, *build, entry.is_fixed);
    return notification.is_mail() ? send_mail(context, notification, story, entry.id, curl, stop)
                                  : send_post(context, job.team, notification, story, curl, stop);
  });
  return delivery ? delivery.value() : Delivery{delivery.error().what()};
}

}  // namespace drover
