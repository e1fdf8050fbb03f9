// A master with its HTTP API on top and its local agents below.
#pragma once

#include <list>
#include <optional>

#include "actors/agent/agent_node.hpp"
#include "actors/master/master_node.hpp"
#include "tools/http/client/client.hpp"
#include "tools/http/server/server.hpp"

namespace drover::cli {

class ServedMaster {
 public:
  explicit ServedMaster(const MasterSettings& settings)
      : ServedMaster(settings, http::Listener::open(settings.http), nullptr) {}
  ServedMaster(const MasterSettings& settings, http::Listener listener, Lease* lease);

  const http::Url& url() const { return url_; }
  const http::Url& local_url() const { return local_url_; }
  const http::Router& router() const { return server_.router(); }
  const Farm& farm() const { return node_.farm(); }
  Address cluster_address() const { return node_.cluster_address(); }

 private:
  void start_agent(const fs::path& home, const std::string& name, std::uint32_t executors);

  http::Url url_;
  http::Url local_url_;
  MasterNode node_;
  http::Server server_;
  std::list<AgentNode> agents_;
};

}  // namespace drover::cli
