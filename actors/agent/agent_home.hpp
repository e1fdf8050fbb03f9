// An agent's home: its identity, and the records of the attempts it holds. Every call blocks.
#pragma once

#include <mutex>
#include <nlohmann/json_fwd.hpp>
#include <vector>

#include "actors/agent/agent_node.hpp"
#include "actors/agent/build_folder.hpp"
#include "actors/node/home.hpp"
#include "actors/node/tls/certificates.hpp"
#include "messages/lease.hpp"

namespace drover {

struct AgentIdentity {
  std::string name;
  Credentials credentials;
  Address cluster;
  std::string master_url;  ///< Where it last learned that address. Empty if that isn't known.
  std::vector<std::string> masters;  ///< Of a farm in a database, as in Masters.
  Epoch epoch{};                     ///< The latest that it has met.
};

struct Holdings {
  std::string ledger;          ///< See Hello.
  std::vector<Plan> attempts;  ///< One whose plan is unreadable has its id and little else.
};

class AgentHome {
 public:
  explicit AgentHome(const fs::path& folder);

  /// The identity that the home has, or a new one. Throws if the home has another name.
  AgentIdentity identity(const std::string& name, const AgentNode::Enrol& enrol) const;
  void keep_certificate(const std::string& renewed) const;
  void keep_way_to_master(const std::string& url, const Address& cluster) const;
  void keep_masters(const std::vector<std::string>& masters) const;
  void keep_epoch(Epoch epoch) const;
  /// The next agent in this home will enrol afresh.
  void forget_identity() const;

  Holdings holdings() const;
  /// Why there is no room for builds. Empty if there is. A small disk needs only a tenth free.
  std::string disk_trouble(std::uint64_t min_free) const;

  /// What builds have left that drover can't delete.
  std::vector<fs::path> set_aside() const;

  BuildFolder build(AttemptId id) const;
  fs::path workspaces() const { return home_ / "workspaces"; }
  fs::path cache() const { return home_ / "cache"; }
  const fs::path& path() const { return home_.path(); }

 private:
  void amend_membership(const nlohmann::json& changes) const;

  mutable std::mutex membership_mutex_;
  Home home_;
};

}  // namespace drover
