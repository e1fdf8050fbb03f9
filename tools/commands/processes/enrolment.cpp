#include "tools/commands/processes/enrolment.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/node/tls/certificates.hpp"
#include "actors/node/tls/token.hpp"
#include "config/limits.hpp"

namespace drover::cli {
namespace {

Address ask_for_cluster(const http::Url& url, const Digest& authority) {
  // The token is no master's. It only says which authority to expect.
  http::Client client(url, make_token(authority), std::chrono::seconds(8));
  const Json answer = http::parse_json(client.send("GET", "/api/v1/signpost").body);
  if (answer.at("authority") != authority.hex()) {
    throw Error(
        Error::Kind::unauthorised,
        fmt::format("the master at {} is not the one that this agent enrolled with; correct "
                    "--master, or give the agent a new --home",
                    url.text()));
  }
  Address cluster = Address::parse(answer.at("cluster").get<std::string>());
  check_cluster_in_reach(client.url(), cluster);
  if (cluster.is_wildcard()) {
    cluster.host = client.url().address.host;
  }
  return cluster;
}

}  // namespace

Membership enrol_with(const Whereabouts& master, const std::string& name,
                      const std::string& request, bool has_own_way) {
  Remote remote(master);
  const Json answer = Backoff(limits::duration).persist([&] {
    if (!has_own_way) {
      const auto cluster = remote.get("/cluster").at("cluster").get<std::string>();
      check_cluster_in_reach(remote.url(), Address::parse(cluster));
    }
    return remote.post(path_of("agents", name) + "/enrol", {{"request", request}});
  });
  Membership membership{answer.at("certificate").get<std::string>(),
                        answer.at("authority").get<std::string>(),
                        Address::parse(answer.at("cluster").get<std::string>()), master.url.text()};
  if (authority_pinned_by(master.token) != fingerprint_of(membership.authority)) {
    throw Error(Error::Kind::unauthorised,
                fmt::format("the server at {} is not the master that issued this token; check both",
                            master.url.text()));
  }
  if (membership.cluster.is_wildcard()) {
    membership.cluster.host = remote.url().address.host;
  }
  return membership;
}

Signpost signpost_at(const std::optional<http::Url>& url) {
  if (!url) {
    return {};
  }
  return {url->text(), std::bind_front(ask_for_cluster, *url)};
}

}  // namespace drover::cli
