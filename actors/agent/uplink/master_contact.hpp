// Keeps an agent's program, its certificate and its master's address in step with its master.
// One thread at a time may dial, and any may call the rest. All but abort() and describe_master()
// may block.
#pragma once

#include <mutex>

#include "actors/agent/agent_home.hpp"
#include "actors/agent/uplink/programs.hpp"
#include "actors/platform/stop_signal.hpp"

namespace drover {

class MasterContact {
 public:
  MasterContact(const AgentSettings& settings, const AgentHome& home, const AgentIdentity& identity,
                Signpost signpost);

  /// Before each dial. It follows the signpost if that is new, and now and then while dials fail.
  void look_for_master();
  /// The addresses to try, in order. Throws `unavailable` while the connect file holds none.
  std::vector<Address> ways() const;
  /// Those that lead to another master than the last that was reached.
  std::vector<Address> other_ways() const;
  /// Errands go there from now on.
  void choose(const Address& way);
  void choose_last_reached();
  /// An address is kept only once the master has proved to be there.
  void note_dial(bool has_succeeded);
  /// Throws `unavailable` for a master that is older than one that this agent has met.
  void admit(Epoch epoch);
  /// Takes the addresses of a Masters.
  void learn(const std::vector<std::string>& masters);

  /// Names the chosen address, or the connect file.
  std::string describe_master() const;
  Credentials credentials() const;

  /// See Programs::fetch.
  fs::path fetch_program() const;
  /// Asks for a new certificate, and keeps it if the master thinks that one is due.
  void renew_certificate();
  /// Ends every errand, now and from now on.
  void abort() { aborted_.raise(); }

 private:
  Address own_way() const;
  Address chosen() const;
  void ask(const std::string& request, std::uint64_t limit, const Errand::Sink& sink) const;

  const AgentHome& home_;
  Signpost signpost_;
  bool has_own_way_;
  std::string known_url_;
  bool has_followed_signpost_ = false;
  std::string complaint_;
  unsigned failed_dials_ = 0;
  Address master_;
  Address chosen_;
  Address reached_;
  std::vector<std::string> masters_;
  Epoch epoch_;
  fs::path connect_file_;
  mutable std::mutex mutex_;
  Credentials credentials_;
  StopSignal aborted_;
};

}  // namespace drover
