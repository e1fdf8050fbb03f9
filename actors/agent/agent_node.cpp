#include "actors/agent/agent_node.hpp"

#include "actors/agent/agent_actors.hpp"
#include "actors/node/runtime.hpp"

namespace drover {

struct AgentNode::Parts {
  Parts(const AgentSettings& settings, const Enrol& enrol, Ended ended)
      : home(settings.home),
        identity(home.identity(settings.name, enrol)),
        master(settings.connect.value_or(identity.cluster)),
        runtime(std::in_place, identity.name, fingerprint_of(identity.credentials.certificate)),
        dialer(runtime->node().system, identity.credentials, master),
        context{settings,         home,
                master.text(),    [this] { return dialer.dial(); },
                std::move(ended), raise_open_file_limit()} {}

  ~Parts() {
    dialer.abort();
    runtime.reset();  // The actors use the context, so they go first.
  }

  AgentHome home;
  AgentIdentity identity;
  Address master;
  std::optional<Runtime> runtime;
  Dialer dialer;
  AgentContext context;
};

AgentNode::AgentNode(const AgentSettings& settings, const Enrol& enrol, Ended ended) {
  check_offer(settings.labels, settings.executors);
  parts_ = std::make_unique<Parts>(settings, enrol, std::move(ended));
  Node& node = parts_->runtime->node();
  supervise_root(node, [&node, &context = parts_->context]() -> AnyActor {
    return spawn_agent({node, ""}, context);
  });
}

AgentNode::~AgentNode() = default;

}  // namespace drover
