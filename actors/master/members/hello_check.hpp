// Decides whether an agent that has proved its name may stay, by what its Hello says.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/scheduling.hpp"

namespace drover {

class HelloCheck {
 public:
  explicit HelloCheck(const AgentRecord& agent)
      : name_(agent.name), allowed_labels_(agent.allowed_labels) {}

  /// Throws an Error for the agent if it offers what it may not, or runs on a copy of the home.
  void admit(const Presence& offered);

 private:
  void check_labels(const std::vector<std::string>& labels) const;
  bool is_from_copy(const std::string& ledger);

  std::string name_;
  std::vector<std::string> allowed_labels_;  ///< Empty for any.
  std::optional<std::string> ledger_;
  std::optional<std::string> former_ledger_;
  std::optional<std::string> copy_ledger_;
};

}  // namespace drover
