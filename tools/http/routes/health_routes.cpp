#include "tools/http/routes/health_routes.hpp"

#include <nlohmann/json.hpp>

#include "actors/admin/doctor.hpp"
#include "actors/admin/metrics.hpp"
#include "actors/master/pools/pools.hpp"
#include "actors/master/secrets.hpp"
#include "actors/master/sign_in/provider.hpp"
#include "actors/master/supplies.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/build_routes.hpp"

namespace drover::http {
namespace {

Examination examine(const Farm& farm, const fs::path& home) {
  const fs::space_info disk = fs::space(home);
  const std::vector<ActorStatus> actors = farm.actors();
  return {.home = home.string(),
          .disk_bytes = disk.capacity,
          .free_bytes = disk.available,
          .farm = farm.status(),
          .agents = farm.agents(),
          .actors{actors.begin(), actors.end()},
          .log_syncs = meters().log_syncs.read(),
          .commits = meters().commits.read(),
          .barriers = meters().barriers,
          .reserved_starts = meters().reserved_starts,
          .log_bytes = meters().log_bytes,
          .unsynced_log_bytes = meters().unsynced_log_bytes,
          .results = meters().results.read(),
          .stage_results = meters().stage_results.read(),
          .looks = meters().looks.read(),
          .webhooks = meters().webhooks.read(),
          .deliveries = meters().deliveries.read(),
          .outbox = farm.outbox(),
          .tools = farm.supplies().tools(),
          .lease = farm.lease(),
          .bucket_requests = meters().bucket_requests.read()};
}

Json json_of_activity(const Activity& activity) {
  using namespace std::chrono_literals;
  return {{"uptime_ms", activity.uptime / 1ms},
          {"log_bytes", activity.log_bytes},
          {"syncs", activity.syncs},
          {"sync_ms", activity.sync_time / 1ms},
          {"commits", activity.commits},
          {"commit_ms", activity.commit_time / 1ms}};
}

Response show_activity(const Request& request) {
  const auto history =
      switch_in(request, "history") ? std::optional(meters().history.read()) : std::nullopt;
  Json json = json_of_activity(meters().activity());
  json["log_lag_bytes"] = meters().unsynced_log_bytes.load();
  if (history) {
    std::ranges::transform(*history, std::back_inserter(json["history"] = Json::array()),
                           [](const Activity& sample) { return json_of_activity(sample); });
  }
  return json_response(json);
}

}  // namespace

std::vector<Route> health_routes(const Farm& whole, const fs::path& home,
                                 const std::shared_ptr<Provider>& provider) {
  const Binding to(whole);
  const auto consult_doctor = [home, provider](const Farm& farm, const Request&) {
    Examination examination = examine(farm, home);
    examination.waiting = survey_queue([&](const BuildQuery& page) { return farm.builds(page); });
    std::vector<std::string> secrets;
    std::ranges::transform(farm.secrets().list(), std::back_inserter(secrets), &SecretRecord::id);
    examination.sign_in_trouble = provider ? provider->trouble() : "";
    examination.pools = farm.pools().list();
    examination.incomplete_tools = farm.supplies().incomplete_tools();
    examination.lacks =
        find_lacks(farm.jobs(), examination.tools, farm.supplies().mirrors(), secrets);
    Json findings = Json::array();
    for (const auto& [kind, problem, advice] : diagnose(examination)) {
      findings.push_back({{"kind", kind}, {"problem", problem}, {"advice", advice}});
    }
    return json_response(findings);
  };
  const auto show_metrics = [home](const Farm& farm, const Request&) {
    return Response{200,
                    {{"Content-Type", "text/plain; version=0.0.4; charset=utf-8"}},
                    write_metrics(examine(farm, home))};
  };
  return {
      {"GET", "/api/v1/activity", Role::viewer, Threads::read, show_activity},
      {"GET", "/api/v1/doctor", Role::viewer, Threads::slow_read, to(consult_doctor)},
      {"GET", "/metrics", Role::viewer, Threads::slow_read, to(show_metrics)},
  };
}

}  // namespace drover::http
