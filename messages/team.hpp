// Teams, and who may act for which. actors/master/sight.hpp decides what follows from that.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "messages/names.hpp"

namespace drover {

/// Whom a token, an agent, a pool or a mirror is for. Without any names, that is the whole farm.
struct Teams {
  std::set<std::string> names;

  bool is_whole_farm() const { return names.empty(); }
  /// `team` is empty for a job that has none, and only the whole farm admits that.
  bool admits(const std::string& team) const { return is_whole_farm() || names.contains(team); }
  bool is_only(const std::string& team) const { return names.size() == 1 && names.contains(team); }
  bool covers(const Teams& others) const;
  bool meets(const Teams& others) const;
  /// As in "web, shop".
  std::string text() const;

  bool operator==(const Teams&) const = default;
};

enum class Role : std::uint8_t { admin, user, viewer, agent };
constexpr auto names(Role) {
  return std::to_array<std::string_view>({"admin", "user", "viewer", "agent"});
}

/// An admin may do anything, and a user whatever a viewer may. An agent token only enrols.
bool may_act_as(Role held, Role needed);

struct Right {
  Role role = Role::viewer;
  std::string team;  ///< Empty for the whole farm.

  /// ROLE or ROLE:TEAM. Nothing if there is no such role.
  static std::optional<Right> from_text(std::string_view text);
  std::string text() const;

  auto operator<=>(const Right&) const = default;
};

/// Where these rights allow acting in the role. Nothing if they do so nowhere.
std::optional<Teams> teams_in(const std::set<Right>& rights, Role needed);

/// Each team has names of its own for secrets. This is a secret's name on the farm.
std::string secret_id(const std::string& team, const std::string& name);
/// The command that sets the secret with that id.
std::string command_to_set(const std::string& secret_id);

}  // namespace drover
