#include "tools/commands/supplies/named_by_jobs.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {
namespace {

/// `id` is a name, or a secret_id().
Json find_named(const Json& list, const std::string& id) {
  const auto found = std::find_if(list.begin(), list.end(), [&](const Json& one) {
    return secret_id(http::text_field(one, "team").value_or(""), one.at("name")) == id;
  });
  return found == list.end() ? Json::object() : *found;
}

/// The one that the master takes where none is given.
std::string own_team(Remote& master, const std::string& given) {
  const Json teams = given.empty() ? master.get("/caller").value("teams", Json()) : Json();
  return teams.size() == 1 ? teams.front().get<std::string>() : given;
}

}  // namespace

void warn_of_lacks(Remote& master, Job job) {
  const auto look_for = [&](std::string_view kind, const std::vector<std::string>& names) {
    const Json present = names.empty() ? Json::array() : master.get(fmt::format("/{}s", kind));
    for (const std::string& name : names) {
      if (find_named(present, name).empty()) {
        say(fmt::format("job {} can't run yet: there is no {} {}; `{}` mends that", job.name, kind,
                        name,
                        kind == "secret" ? command_to_set(name)
                                         : fmt::format("drover {}s add {}", kind, name)));
      }
    }
  };
  look_for("tool", job.all(&Work::tools));
  look_for("mirror", job.all(&Work::mirrors));
  job.team = job.all_secrets().empty() ? "" : own_team(master, job.team);
  look_for("secret", job.all_secrets());
}

std::string path_of_named(const std::string& collection, const Arguments& arguments) {
  const auto team = arguments.find("--team");
  return path_of(collection, arguments.at("NAME")) + (team ? "?team=" + percent_encode(*team) : "");
}

int remove_and_name_users(const std::string& collection, const Arguments& arguments) {
  const std::string& name = arguments.at("NAME");
  Remote master(arguments);
  const Json removed =
      find_named(master.get("/" + collection),
                 secret_id(own_team(master, arguments.find("--team").value_or("")), name));
  master.tell("DELETE", path_of_named(collection, arguments));
  for (const char* kind : {"jobs", "mirrors"}) {
    if (const Json users = removed.value(kind, Json::array()); !users.empty()) {
      say(fmt::format("these {} name {}, and won't work until it is back: {}", kind, name,
                      cell(users)));
    }
  }
  return 0;
}

}  // namespace drover::cli
