#include "actors/agent/agent_node.hpp"

#include "actors/agent/agent_actors.hpp"
#include "actors/agent/keeper/isolation/podman.hpp"
#include "actors/agent/keeper/isolation/sandbox.hpp"
#include "actors/agent/uplink/master_contact.hpp"
#include "actors/node/runtime.hpp"
#include "actors/platform/diagnostics.hpp"
#include "messages/version.hpp"

namespace drover {

constexpr Duration long_dial = std::chrono::seconds(8);
/// While another master may be the one to answer.
constexpr Duration brief_dial = std::chrono::seconds(2);

struct AgentNode::Parts {
  Parts(const AgentSettings& settings, const Enrol& enrol, Ended ended, Superseded on_superseded,
        const Signpost& signpost)
      : home(settings.home),
        identity(home.identity(settings.name, enrol)),
        contact(settings, home, identity, signpost),
        keepers(keeper_processes(home, settings.program)),
        superseded(std::move(on_superseded)),
        runtime(std::in_place, identity.name, fingerprint_of(identity.credentials.certificate)),
        dialer(runtime->node().system, identity.credentials, identity.cluster),
        context{settings,
                home,
                *keepers,
                [this] { return contact.describe_master(); },
                [this] { return connect(); },
                std::move(ended),
                raise_open_file_limit(),
                [this] { contact.renew_certificate(); },
                [] {
                  return Shortcomings{sandbox_trouble(), container_trouble()};
                },
                [this] { return connect_elsewhere(); },
                std::bind_front(&MasterContact::learn, &contact)} {}

  ~Parts() {
    dialer.abort();
    contact.abort();
    runtime.reset();  // The actors use the context, so they go first.
  }

  Connection connect() {
    contact.look_for_master();
    const auto connected = result_of([this] { return connect_by(contact.ways()); });
    contact.note_dial(static_cast<bool>(connected));
    return connected.value();
  }

  Connection connect_elsewhere() {
    const auto connected = result_of([this] { return connect_by(contact.other_ways()); });
    contact.choose_last_reached();
    return connected.value();
  }

  /// By the first at which a master answers.
  Connection connect_by(const std::vector<Address>& ways) {
    std::string complaints;
    for (const Address& way : ways) {
      contact.choose(way);
      dialer.redirect(contact.credentials(), way);
      const auto connected =
          result_of([&] { return meet(ways.size() > 1 ? brief_dial : long_dial); });
      if (connected || connected.error().kind() != Error::Kind::unavailable) {
        return connected.value();
      }
      complaints += (complaints.empty() ? "" : "; ") + std::string(connected.error().what());
    }
    throw Error(Error::Kind::unavailable, complaints);
  }

  Connection dial(Duration patience) {
    Connection connection = dialer.dial(patience);
    contact.admit(connection.epoch);
    return connection;
  }

  /// As Dialer::dial, but a master of another version is first asked for its program.
  Connection meet(Duration patience) {
    auto dialled = result_of([&] { return dial(patience); });
    if (!superseded) {
      return dialled.value();
    }
    if (!dialled && dialled.error().kind() == Error::Kind::conflict) {
      const Error obstacle = upgrade();
      throw Error(obstacle.kind(), fmt::format("{}; {}", dialled.error().what(), obstacle.what()));
    }
    const std::string version = dialled.value().master_version;
    if (version == program_version()) {
      std::call_once(settled, [this] { result_of([this] { Programs(home.path()).settle(); }); });
    } else if (version != unattainable_version) {
      dialled.value().link->close();
      return upgrade_or_make_do(version);
    }
    return dialled.value();
  }

  /// The protocol is the same, so an old program is better than none.
  Connection upgrade_or_make_do(const std::string& version) {
    const Error obstacle = upgrade();
    // When a whole farm upgrades at once, the master serves a few agents at a time.
    if (is_superseded ||
        (obstacle.kind() == Error::Kind::unavailable && ++failed_fetches % 20 != 0)) {
      throw Error(obstacle);
    }
    report_warning("staying at version {}, though the master has {}: {}", program_version(),
                   version, obstacle.what());
    if (obstacle.kind() == Error::Kind::conflict) {
      unattainable_version = version;
    }
    return dial(long_dial);
  }

  /// Returns why this program can't go on as the master's, which after success is a `conflict`.
  Error upgrade() {
    report_info("the master is of another version; fetching its program");
    const auto bundle = result_of([this] { return contact.fetch_program(); });
    if (!bundle) {
      return bundle.error();
    }
    is_superseded = true;
    superseded(bundle.value());
    return {Error::Kind::conflict, "this agent is switching to the master's program"};
  }

  AgentHome home;
  AgentIdentity identity;
  MasterContact contact;
  std::unique_ptr<Keepers> keepers;
  Superseded superseded;
  bool is_superseded = false;
  unsigned failed_fetches = 0;
  std::string unattainable_version;
  std::once_flag settled;
  std::optional<Runtime> runtime;
  Dialer dialer;
  AgentContext context;
};

AgentNode::AgentNode(const AgentSettings& settings, const Enrol& enrol, Ended ended,
                     Superseded superseded, const Signpost& signpost) {
  check_offer(settings.labels, settings.executors);
  parts_ =
      std::make_unique<Parts>(settings, enrol, std::move(ended), std::move(superseded), signpost);
  Node& node = parts_->runtime->node();
  supervise_root(node, [&node, &context = parts_->context]() -> AnyActor {
    return spawn_agent({node, ""}, context);
  });
}

AgentNode::~AgentNode() = default;

}  // namespace drover
