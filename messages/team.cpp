#include "messages/team.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace drover {

bool Teams::covers(const Teams& others) const {
  return is_whole_farm() || (!others.is_whole_farm() && std::ranges::includes(names, others.names));
}

bool Teams::meets(const Teams& others) const {
  return others.is_whole_farm() ||
         std::ranges::any_of(others.names, [this](const auto& team) { return admits(team); });
}

std::string Teams::text() const { return fmt::format("{}", fmt::join(names, ", ")); }

bool may_act_as(Role held, Role needed) {
  return held == needed || held == Role::admin || (held == Role::user && needed == Role::viewer);
}

std::optional<Right> Right::from_text(std::string_view text) {
  const std::size_t colon = std::min(text.find(':'), text.size());
  const auto role = from_name<Role>(text.substr(0, colon));
  if (!role || text.ends_with(':')) {
    return std::nullopt;
  }
  return Right{*role, std::string(text.substr(std::min(colon + 1, text.size())))};
}

std::string Right::text() const {
  return std::string(name_of(role)) + (team.empty() ? "" : ":" + team);
}

std::optional<Teams> teams_in(const std::set<Right>& rights, Role needed) {
  Teams teams;
  for (const auto& [role, team] : rights) {
    if (may_act_as(role, needed)) {
      if (team.empty()) {
        return Teams();
      }
      teams.names.insert(team);
    }
  }
  return teams.names.empty() ? std::nullopt : std::optional(teams);
}

std::string secret_id(const std::string& team, const std::string& name) {
  return team.empty() || name.empty() ? name : team + "/" + name;
}

std::string command_to_set(const std::string& secret_id) {
  const std::size_t slash = secret_id.find('/');
  return "drover secrets set " + secret_id.substr(slash + 1) +
         (slash == std::string::npos ? "" : " --team " + secret_id.substr(0, slash));
}

}  // namespace drover
