// The uplink actor keeps a connection to the master. It opens each one with what the agent holds,
// and then carries the master's orders down and the runners' reports up.

#include <fmt/core.h>

#include <random>

#include "actors/agent/agent_actors.hpp"
#include "actors/platform/diagnostics.hpp"
#include "config/units.hpp"
#include "messages/admin_actors.hpp"
#include "messages/lease.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr Duration shortest_backoff = 100ms;
constexpr Duration longest_backoff = 4s;
/// With a standby, which may take over at any moment.
constexpr Duration search_interval = 500ms;
constexpr Duration renewal_interval = 24h;

class Uplink : public Actor<UplinkActor> {
 public:
  static constexpr auto kind = "uplink";

  Uplink(Self self, const AgentContext* context, AgentSupervisor agent)
      : Actor(self), context_(*context), agent_(std::move(agent)) {
    connect();
    every(heartbeat_interval, [this] { check_link(); });
    every(renewal_interval, [this] { renew_certificate(); });
  }

  ~Uplink() override {
    if (link_) {
      link_->close();
    }
  }

  Behavior behavior() override {
    return handlers([this](const Welcome& welcome) { pass_down(welcome); },
                    [this](const Assign& order) { pass_down(order); },
                    [this](Forget order) { pass_down(order); },
                    [this](const FreeWorkspace& order) { pass_down(order); },
                    [this](const WipeWorkspaces& order) { pass_down(order); },
                    [this](Ping ping) {
                      // It renews the locks' leases, which another master may be counting down.
                      if (!masters_.is_in_doubt) {
                        pass_down(ping);
                      }
                      send(session_, Pong{ping.number, trouble_});
                    },
                    [this](const Masters& masters) { note(masters); },
                    [this](Survey survey) { answer(survey); },
                    [this](const Dismiss& order) {
                      is_dismissed_ = true;
                      send(agent_, order);
                    },
                    [this](const Report& report) { send(session_, report); },
                    [this](const Trouble& news) {
                      send(session_, Pong{0, trouble_ = news.why});
                    });
  }

 private:
  /// What a closed connection has left in the mailbox is dropped: the next Hello settles it.
  bool is_from_session() { return session_ && sender<SessionPort>() == session_; }

  template <class Order>
  void pass_down(const Order& order) {
    if (is_from_session()) {
      send(agent_, order);
    }
  }

  void answer(Survey survey) {
    ask(find_actor<InspectorActor>("inspector"), Inspect{}, [this, survey](Inspection& found) {
      send(session_, SurveyAnswer{survey.number, std::move(found.actors)});
    });
  }

  void note(const Masters& masters) {
    if (!is_from_session()) {
      return;
    }
    if (std::exchange(masters_, masters).addresses != masters.addresses) {
      learner_.run(std::bind_front(context_.learn_masters, masters.addresses));
    }
    if (!std::exchange(is_searching_, true)) {
      every(search_interval, [this] { search(); });
    }
  }

  /// The link stays until another master has answered, as this one may only be busy.
  void search() {
    if (link_ && (masters_.is_in_doubt || link_->silence() > lease_time - 2 * lease_beat)) {
      connect();
    }
  }

  void connect() {
    if (std::exchange(is_dialling_, true)) {
      return;
    }
    offload(node().remote, link_ ? context_.dial_others : context_.dial,
            [this](Result<Connection> dialled) {
              is_dialling_ = false;
              if (dialled) {
                greet(dialled.value());
              } else if (dialled.error().kind() == Error::Kind::forbidden) {
                send(agent_, Dismiss{dialled.error().what()});
              } else if (dialled.error().kind() == Error::Kind::conflict) {
                context_.ended(dialled.error());
              } else if (!link_) {
                reconnect(dialled.error().what());
              }
            });
  }

  void reconnect(const std::string& why) {
    if (std::exchange(complaint_, why) != why) {
      report_warning("{}; trying again", why);
    }
    // The jitter spreads out a farm whose agents all lost the master at the same moment.
    std::uniform_int_distribution<Duration::rep> jitter(backoff_.count() / 2, backoff_.count());
    after(Duration(jitter(random_)), [this] {
      if (!link_) {
        connect();
      }
    });
    backoff_ =
        std::min(2 * backoff_, masters_.addresses.size() > 1 ? search_interval : longest_backoff);
  }

  void greet(const Connection& connection) {
    if (link_) {
      part();
    }
    masters_.is_in_doubt = false;
    link_ = connection.link;
    connected_at_ = now();
    complaint_.clear();
    link_->on_close(on_turn(
        turn(), connection_.guard([this] { disconnect("the connection to the master closed"); })));
    // The agent answers after every order that it has had from here, so its Hello is complete.
    ask(agent_, Connected{}, [this, connection](const Hello& hello) {
      if (link_ == connection.link) {
        session_ = caf::actor_cast<SessionPort>(connection.session);
        trouble_ = hello.trouble;
        send(session_, hello);
        report_info("agent {} is connected to {}", node().name, context_.master());
      }
    });
    if (!std::exchange(has_connected_, true)) {
      renew_certificate();
    }
  }

  void renew_certificate() {
    if (!link_ || context_.settings.once) {
      return;
    }
    offload(node().remote, context_.renew_certificate, [](const Result<Done>& done) {
      if (!done) {
        report_warning("cannot renew this agent's certificate today: {}", done.error().what());
      }
    });
  }

  void check_link() {
    if (link_ && link_->silence() > silence_limit) {
      disconnect(
          fmt::format("nothing has come from the master for {}", describe_duration(silence_limit)));
    }
  }

  void part() {
    connection_.renew();
    std::exchange(link_, nullptr)->close();
    session_ = nullptr;
    send(agent_, Disconnected{});
  }

  void disconnect(const std::string& why) {
    part();
    if (now() - connected_at_ > 1s) {
      backoff_ = shortest_backoff;
    }
    if (!is_dismissed_) {
      reconnect(why);
    }
  }

  std::string doing() const override { return link_ ? "connected" : "connecting"; }

  nlohmann::json state() const override {
    return {{"master", context_.master()}, {"complaint", complaint_}};
  }

  const AgentContext& context_;
  AgentSupervisor agent_;
  std::shared_ptr<Link> link_;
  Lifetime connection_;
  SessionPort session_;  ///< Set from the Hello until the link closes.
  std::string trouble_;
  Time connected_at_;
  Duration backoff_ = shortest_backoff;
  std::minstd_rand random_{std::hash<std::string>{}(node().name)};
  std::string complaint_;                  ///< The last one, which is not repeated.
  Masters masters_;                        ///< The latest.
  Worker learner_{node().remote, turn()};  ///< Stores their lists in the order of arrival.
  bool is_dialling_ = false;
  bool is_searching_ = false;
  bool has_connected_ = false;
  bool is_dismissed_ = false;
};

}  // namespace

UplinkActor spawn_uplink(const Place& place, const AgentContext& context,
                         const AgentSupervisor& agent) {
  return spawn<Uplink>(place, "", &context, agent);
}

}  // namespace drover
