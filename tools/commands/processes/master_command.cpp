// `drover master`.
#include <cstdlib>

#include "actors/master/standby/home_services.hpp"
#include "actors/master/storage/aws_settings.hpp"
#include "actors/platform/process.hpp"
#include "config/rules.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/processes/diagnostics_settings.hpp"
#include "tools/commands/processes/master_roles.hpp"
#include "tools/commands/processes/served_master.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr std::uint32_t most_local_agents = 256;

void check_tls(const MasterSettings& settings) {
  if (settings.http_certificate.empty() != settings.http_key.empty()) {
    throw UsageError("--http-certificate and --http-key go together, and each names a file");
  }
  if (!settings.http_key.empty() && settings.http_plain) {
    throw UsageError("--http-plain serves no TLS, so it has no use for --http-certificate");
  }
}

void check_smtp(const std::string& url) {
  if (!(url.starts_with("smtp://") || url.starts_with("smtps://")) || url.ends_with("//") ||
      url.find('@') != std::string::npos) {
    throw Error(
        Error::Kind::invalid,
        "give smtp://HOST[:PORT] or smtps://HOST[:PORT]; a login goes in --smtp-credentials");
  }
}

/// An empty text isn't checked.
void take_text(Settings& given, const char* key, std::string& target,
               void (*check)(const std::string&)) {
  const auto parse = [check](const std::string& text) {
    if (!text.empty()) {
      check(text);
    }
    return text;
  };
  given.take(key, target, parse, std::identity());
}

void take_mail(Settings& given, MasterSettings& settings) {
  take_text(given, "smtp", settings.smtp, check_smtp);
  take_text(given, "smtp-credentials", settings.smtp_credentials, check_name_of_secret);
  take_text(given, "mail-from", settings.mail_from, check_mail_address);
}

void take_sign_in(Settings& given, SignInSettings& settings) {
  const auto check = [](const std::string& text) { check_title("it", text); };
  take_text(given, "oidc-issuer", settings.issuer, check_provider_url);
  take_text(given, "oidc-client", settings.client, check);
  given.take("oidc-secret-file", settings.secret_file);
  given.take("oidc-groups", settings.groups, GroupRights::parse, &GroupRights::text);
  take_text(given, "oidc-groups-claim", settings.groups_claim, check);
  take_text(given, "oidc-name-claim", settings.name_claim, check);
  take_text(given, "oidc-scopes", settings.scopes, check);
  given.take("oidc-session", settings.session);
  if (settings.issuer.empty() != settings.client.empty()) {
    throw UsageError("--oidc-issuer and --oidc-client go together");
  }
}

void take_services(Settings& given, MasterSettings& settings) {
  Services& services = settings.services;
  take_text(given, "database", services.database, check_database_url);
  given.take(
      "storage", services.storage,
      [](const std::string& text) { return text.empty() ? "" : BucketUrl::parse(text).text(); },
      std::identity());
  given.take("key-file", services.key_file);
  given.take_size("storage-cache", settings.storage_cache);
  given.take("advertise", settings.advertise);
  if (const auto checked = result_of([&] { check_services(services); }); !checked) {
    throw UsageError(checked.error().what());
  }
}

void run_alone(const MasterSettings& settings, const EndpointsFile& endpoints) {
  const ServedMaster master(settings);
  endpoints.publish(master.url(), master.local_url(), master.cluster_address());
  report_info("serving {} from {}; agents connect to {}", master.url().text(),
              settings.home.string(), master.cluster_address().text());
  wait_for_interrupt();
}

MasterSettings master_settings_in(Settings& given) {
  const auto named = environment_variable("DROVER_HOME");
  MasterSettings settings{given.take_home(named ? fs::path(*named) : default_home("master"))};
  given.take("http", settings.http);
  given.take("http-certificate", settings.http_certificate);
  given.take("http-key", settings.http_key);
  given.take("http-plain", settings.http_plain);
  given.take(
      "url", settings.url, [](const std::string& text) { return http::Url::parse(text).text(); },
      std::identity());
  given.take("cluster", settings.cluster);
  given.take_count("local-agents", settings.local_agents, 0, most_local_agents);
  given.take_choice("log-policy", settings.log_policy);
  given.take("staging", settings.staging);
  given.take_size("staging-quota", settings.staging_quota);
  given.take_size("history-limit", settings.history_limit);
  given.take_size("mirror-limit", settings.mirror_limit);
  given.take("grace", settings.grace);
  given.take("keep-names", settings.keep_names);
  given.take_choice("prefetch", settings.prefetch);
  take_mail(given, settings);
  take_sign_in(given, settings.sign_in);
  take_services(given, settings);
  check_tls(settings);
  return settings;
}

}  // namespace

int run_master(const Arguments& arguments) {
  Settings given("master", arguments);
  const MasterSettings settings = master_settings_in(given);
  set_up_diagnostics(given);
  if (arguments.has("--print-config")) {
    print(given.json());
    return 0;
  }
  if (!settings.services.database.empty() && settings.local_agents > 0) {
    throw UsageError(
        "local agents would end with their master's lease; with --database, run `drover agent` "
        "beside it");
  }
  ::unsetenv("DROVER_TOKEN");  // The builds of local agents must not inherit it.
  if (settings.local_agents > 0 && !settings.services.storage.empty()) {
    AwsSettings::hide_credentials();
  }
  raise_open_file_limit();
  // The home comes before the ports: for a second master, it is the real trouble.
  const EndpointsFile endpoints(settings.home);
  attach_home(settings.home, settings.services);
  const CatchSignals stop_signals;
  try {
    settings.services.database.empty() ? run_alone(settings, endpoints)
                                       : take_turns(settings, endpoints);
  } catch (const Interrupted&) {
    report_info("stopped; builds go on, on their agents");
  }
  return 0;
}

}  // namespace drover::cli
