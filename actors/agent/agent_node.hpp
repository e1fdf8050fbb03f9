// A running agent: its home, its identity and its actors.
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "config/settings/agent_settings.hpp"
#include "messages/result.hpp"

namespace drover {

/// What enrolling buys.
struct Membership {
  std::string certificate;
  std::string authority;
  Address cluster;
  std::string master_url;
};

/// How an agent finds a master that has moved.
struct Signpost {
  std::string url;
  /// Asks there for the cluster's address. Any thread may call. Throws Error if it can't tell, or
  /// if the master has another authority.
  std::function<Address(const Digest& authority)> ask;
};

class AgentNode {
 public:
  /// Trades a certificate request, as PEM, for membership. Called only if the home has none.
  using Enrol = std::function<Membership(const std::string& name, const std::string& request)>;
  /// Called from any thread when the agent has ended by itself: with an error if the master has
  /// refused it for good, and without one after the only build of a `once` agent.
  using Ended = std::function<void(Result<Done>)>;
  /// Called from any thread with the folder of the master's program, once that is installed. The
  /// owner is to destroy the agent and switch to it. Without one, the agent keeps its program.
  using Superseded = std::function<void(const boost::filesystem::path& bundle)>;

  /// Locks the home, enrols if need be, and starts connecting. Throws Error if it can't.
  AgentNode(const AgentSettings& settings, const Enrol& enrol, Ended ended,
            Superseded superseded = {}, const Signpost& signpost = {});
  /// Stops the actors. Builds go on under their keepers, for the next agent in this home to find.
  ~AgentNode();

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};

/// The whole of `drover keeper FOLDER`, which only agents start. Returns its exit status.
int run_keeper(const std::string& build_folder);

}  // namespace drover
