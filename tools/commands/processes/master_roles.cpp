#include "tools/commands/processes/master_roles.hpp"

#include <poll.h>

#include "actors/master/master_home.hpp"
#include "actors/master/standby/standby.hpp"
#include "actors/node/tls/sockets.hpp"
#include "actors/platform/diagnostics.hpp"
#include "messages/version.hpp"
#include "tools/commands/processes/master_address.hpp"
#include "tools/commands/processes/served_master.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr Duration standby_interval{100};
/// For the answer to `drover handover` to leave.
constexpr Duration parting_time{100};
/// A new standby is ready once the holder has heard of it, and the agents have from the holder.
constexpr Duration introduction_time = lease_beat * 5 / 2;

/// Keeps the port for this process, and refuses whoever dials it. Fills it in if it is 0.
Fd reserve(Address& cluster) {
  cluster.port = local_address(listen_on(cluster)).port;
  Fd socket = listen_on(cluster);
  ::shutdown(socket.get(), SHUT_RDWR);
  return socket;
}

MasterRecord record_of(const MasterSettings& settings) {
  const Address& http = settings.http;
  const Address own{http.is_wildcard() || http.is_loopback() ? host_name() : http.host, http.port};
  const Address cluster{settings.cluster.is_wildcard() ? own.host : settings.cluster.host,
                        settings.cluster.port};
  return {settings.advertise.value_or(own).text(), url_for(settings, http).text(),
          settings.advertise.value_or(cluster).text(), std::string(program_version())};
}

http::Router refusing_router(const Standby& standby) {
  const auto refuse = [&standby](const http::Request&) -> http::Response {
    throw Error(Error::Kind::unavailable, standby.excuse());
  };
  http::Router router([](const std::string&) { return std::nullopt; });
  for (const char* method : {"GET", "POST", "PUT", "DELETE"}) {
    for (const char* pattern : {"/", "/{path...}"}) {
      router.add({{method, pattern, http::anyone, http::Threads::read, refuse, 16 * mebibyte}});
    }
  }
  return router;
}

class Roles {
 public:
  Roles(MasterSettings settings, const EndpointsFile& endpoints)
      : settings_(std::move(settings)),
        endpoints_(endpoints),
        http_(http::Listener::open(settings_.http)),
        cluster_(reserve(settings_.cluster)) {
    settings_.http = http_.address;
    self_ = record_of(settings_);
  }

  std::unique_ptr<Lease> stand_by() const {
    const Home home = hold_master_home(settings_.home);
    const Authority authority = Authority::load(read_file(home / "authority.pem"));
    // A master that was killed has left its staged logs, and this one may never lead.
    result_of([&] { remove_tree(staging_folder(home, authority, settings_.staging)); });
    Standby standby(settings_.home, settings_.services, self_, past_);
    const http::Server server(listener(), refusing_router(standby),
                              tls_for(settings_, credentials_for(settings_, authority)));
    std::optional<std::chrono::steady_clock::time_point> ready_at;
    for (std::optional<std::vector<std::string>> published;; pause_for(standby_interval)) {
      if (auto lease = standby.try_to_take()) {
        return lease;
      }
      std::vector<std::string> urls;
      std::ranges::transform(standby.masters(), std::back_inserter(urls), &MasterRecord::url);
      const auto now = std::chrono::steady_clock::now();
      ready_at = ready_at.value_or(past_ == Standby::Past::nothing ? now + introduction_time : now);
      if (now >= ready_at && std::exchange(published, urls) != urls) {
        publish({urls.begin() + 1, urls.end()});
      }
    }
  }

  void lead(Lease& lease) {
    past_ = Standby::Past::ordinary;
    const ServedMaster master(settings_, listener(), &lease);
    publish({});
    report_info("serving {} with the lease, in epoch {}; agents connect to {}", self_.url,
                static_cast<std::uint64_t>(lease.view().epoch), self_.cluster);
    wait_until_ready(lease.end_signal(), POLLIN);
    if (lease.is_handed_over()) {
      past_ = Standby::Past::handed_over;
      report_info("handing the lease over");
      pause_for(parting_time);
    } else {
      report_warning("{}", lease.view().doubt);
    }
  }

 private:
  /// The port stays open between the roles, so that no client is turned away.
  http::Listener listener() const {
    return {Fd(::fcntl(http_.socket.get(), F_DUPFD_CLOEXEC, 0)), http_.address};
  }

  void publish(const std::vector<std::string>& others) const {
    endpoints_.publish(url_for(settings_, settings_.http), local_url_for(settings_, settings_.http),
                       settings_.cluster, others);
  }

  MasterSettings settings_;
  const EndpointsFile& endpoints_;
  http::Listener http_;
  Fd cluster_;
  MasterRecord self_;
  Standby::Past past_ = Standby::Past::nothing;
};

}  // namespace

void take_turns(MasterSettings settings, const EndpointsFile& endpoints) {
  Roles roles(std::move(settings), endpoints);
  while (true) {
    const std::unique_ptr<Lease> lease = roles.stand_by();
    const auto led = result_of([&] { roles.lead(*lease); });
    if (!led && lease->view().doubt.empty()) {
      throw Error(led.error());
    }
  }
}

}  // namespace drover::cli
