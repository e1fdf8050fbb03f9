#include "tools/commands/processes/served_master.hpp"

#include <nlohmann/json.hpp>
#include "actors/master/sign_in/provider.hpp"
#include "actors/platform/diagnostics.hpp"
#include "tools/commands/processes/master_address.hpp"
#include "tools/http/json.hpp"
#include "tools/http/routes/access_routes.hpp"
#include "tools/http/routes/artifact_routes.hpp"
#include "tools/http/routes/blob_routes.hpp"
#include "tools/http/routes/build_routes.hpp"
#include "tools/http/routes/farm_routes.hpp"
#include "tools/http/routes/health_routes.hpp"
#include "tools/http/routes/job_routes.hpp"
#include "tools/http/routes/log_routes.hpp"
#include "tools/http/routes/master_routes.hpp"
#include "tools/http/routes/outbox_routes.hpp"
#include "tools/http/routes/pool_routes.hpp"
#include "tools/http/routes/sign_in_routes.hpp"
#include "tools/http/routes/spawn_routes.hpp"
#include "tools/http/routes/supply_routes.hpp"
#include "tools/http/routes/test_routes.hpp"
#include "tools/http/routes/webhook_routes.hpp"
#include "tools/jenkins/routes.hpp"
#include "tools/web/download_routes.hpp"
#include "tools/web/page_routes.hpp"
#include "tools/web/view_routes.hpp"

namespace drover::cli {
namespace {

http::Router router_for(const Farm& farm, const MasterSettings& settings, const Address& cluster,
                        const std::string& authority, const http::Url& url) {
  http::Router router([&farm](const std::string& token) { return farm.authenticate(token); },
                      [&farm](const AuditEntry& entry) { farm.record(entry); }, url.prefix);
  const auto provider =
      settings.sign_in.issuer.empty()
          ? nullptr
          : std::make_shared<Provider>(settings.sign_in, url.text() + "/signed-in");
  router.add(http::access_routes(farm));
  router.add(http::farm_routes(farm));
  router.add(http::artifact_routes(farm));
  router.add(http::blob_routes(farm.blobs()));
  router.add(http::build_routes(farm));
  router.add(http::health_routes(farm, settings.home, provider));
  router.add(http::job_routes(farm));
  router.add(http::log_routes(farm));
  router.add(http::master_routes(farm));
  router.add(http::outbox_routes(farm));
  router.add(http::pool_routes(farm));
  router.add(http::webhook_routes(farm));
  router.add(http::secret_routes(farm));
  router.add(http::sign_in_routes(farm, provider));
  router.add(http::spawn_routes(farm));
  router.add(http::supply_routes(farm));
  router.add(http::test_routes(farm));
  router.add(http::cluster_routes(cluster.text(), fingerprint_of(authority)));
  router.add(jenkins::routes(farm, url.text()));
  router.add(web::download_routes(router));
  router.add(web::view_routes(router));
  router.add(web::page_routes());
  return router;
}

}  // namespace

ServedMaster::ServedMaster(const MasterSettings& settings, http::Listener listener, Lease* lease)
    : url_(url_for(settings, listener.address)),
      local_url_(local_url_for(settings, listener.address)),
      node_(
          settings, url_.text(),
          [](const BuildRecord& build) { return http::json_text(http::json_of(build)); }, lease),
      server_(std::move(listener),
              router_for(node_.farm(), settings, cluster_address(), node_.credentials().authority,
                         url_),
              tls_for(settings, node_.credentials())) {
  for (std::uint32_t number = 1; number <= settings.local_agents; ++number) {
    const std::string name = "local-" + std::to_string(number);
    start_agent(settings.home / "local-agents" / name, name, settings.local_executors);
  }
}

void ServedMaster::start_agent(const fs::path& home, const std::string& name,
                               std::uint32_t executors) {
  const Address cluster = cluster_address().from_this_machine();
  const auto enrol = [this, cluster](const std::string& agent, const std::string& request) {
    const Enrolment given = node_.farm().enrol(agent, request);
    return Membership{given.certificate, given.authority, cluster};
  };
  const auto ended = [name](const Result<Done>& outcome) {
    if (!outcome) {
      report_error("the agent {} has stopped: {}", name, outcome.error().what());
    }
  };
  // The port may differ from the one that the agent enrolled with.
  agents_.emplace_back(
      AgentSettings{.home = home, .name = name, .executors = executors, .connect = cluster}, enrol,
      ended);
}

}  // namespace drover::cli
