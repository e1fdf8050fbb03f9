#include "tools/commands/processes/master_address.hpp"

#include "actors/platform/process.hpp"

namespace drover::cli {
namespace {

bool is_secure(const MasterSettings& settings) {
  return !settings.http_plain &&
         (!settings.http.is_loopback() || !settings.http_certificate.empty());
}

}  // namespace

http::Url url_for(const MasterSettings& settings, const Address& address) {
  if (!settings.url.empty()) {
    return http::Url::parse(settings.url);
  }
  return {is_secure(settings), {address.is_wildcard() ? host_name() : address.host, address.port}};
}

/// No client sends a token in the clear beyond loopback, so there it must go through the proxy.
http::Url local_url_for(const MasterSettings& settings, const Address& address) {
  const http::Url direct{is_secure(settings), address.from_this_machine()};
  return direct.is_private() ? direct : url_for(settings, address);
}

http::TlsContext tls_for(const MasterSettings& settings, const Credentials& credentials) {
  if (!is_secure(settings)) {
    return nullptr;
  }
  const http::TlsContext own = http::server_tls(credentials);
  return settings.http_certificate.empty()
             ? own
             : http::operator_tls(settings.http_certificate, settings.http_key, own);
}

}  // namespace drover::cli
