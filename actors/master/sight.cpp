#include "actors/master/sight.hpp"

#include <fmt/format.h>

#include "actors/admin/examination.hpp"
#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

[[noreturn]] void forbid(const std::string& why) { throw Error(Error::Kind::forbidden, why); }

Teams required_teams(const TokenRecord& caller, Role role) {
  const auto teams = caller.teams_as(role);
  if (!teams) {
    forbid(fmt::format(R"("{}" doesn't have the role {})", caller.name, name_of(role)));
  }
  return *teams;
}

}  // namespace

Sight::Sight(Database& database, const TokenRecord& caller, Role role)
    : database_(database),
      teams_(required_teams(caller, role)),
      visible_(caller.teams_as(Role::viewer).value_or(teams_)) {}

void Sight::require_whole_farm(std::string_view deed) const {
  if (!teams_.is_whole_farm()) {
    forbid(fmt::format("{} is the whole farm's, and this token is for {}", deed, teams_.text()));
  }
}

void Sight::require_job(const std::string& name) const {
  if (teams_.is_whole_farm()) {
    return;
  }
  const auto team = database_.read(store::FindTeam{name});
  if (!team || !visible_.admits(*team)) {
    throw no_such_job(name);
  }
  if (!teams_.admits(*team)) {
    forbid(fmt::format(R"(you may do this only for {}, and job "{}" is not theirs)", teams_.text(),
                       name));
  }
}

std::string Sight::own_team(const std::string& given) const {
  std::string team = given.empty() && teams_.names.size() == 1 ? *teams_.names.begin() : given;
  if (!team.empty()) {
    check_name("team", team);
  }
  if (!teams_.admits(team)) {
    forbid("name one of this token's teams: " + teams_.text());
  }
  return team;
}

std::string Sight::team_for(const Job& job) const {
  if (job.team.empty() && !database_.read(store::FindTeam{job.name}).value_or("").empty()) {
    const auto stored = result_of([&] { return database_.read(store::GetJob{job.name}).job.team; });
    if (stored && teams_.admits(stored.value())) {
      return stored.value();
    }
  }
  return own_team(job.team);
}

void Sight::require_token(const TokenRecord& token) const {
  if (token.role == Role::agent) {
    require_whole_farm("enrolling agents");
  } else if (!sees(token)) {
    forbid("this token can make others only with --teams, and only for " + teams_.text());
  }
}

bool Sight::sees(const TokenRecord& token) const {
  return teams_.covers(token.teams_as(Role::viewer).value_or(Teams()));
}

bool Sight::shares(Teams& owners) const {
  if (!teams_.meets(owners)) {
    return false;
  }
  std::erase_if(owners.names, [this](const std::string& team) { return !teams_.admits(team); });
  return true;
}

std::vector<ActorStatus> Sight::among(std::vector<ActorStatus> actors) const {
  if (teams_.is_whole_farm()) {
    return actors;
  }
  const std::set<std::string> jobs = database_.read(store::ListJobsOf{teams_});
  std::erase_if(actors, [&](const ActorStatus& status) {
    const ExaminedActor actor(status);
    return !jobs.contains(actor.text("job")) && !teams_.admits(actor.text("team"));
  });
  std::set<std::string> ids;
  std::ranges::transform(actors, std::inserter(ids, ids.end()), &ActorStatus::id);
  for (ActorStatus& actor : actors) {
    actor.parent = ids.contains(actor.parent) ? actor.parent : "";
  }
  return actors;
}

FarmStatus Sight::of(FarmStatus status) const {
  if (!teams_.is_whole_farm()) {
    const FarmStatus own = database_.read(store::CountOpenBuilds{teams_});
    status.queued = own.queued;
    status.running = own.running;
    status.queued_attempts = own.queued_attempts;
  }
  return status;
}

}  // namespace drover
