// The commands about tokens and the audit log.
#include <fmt/core.h>

#include <nlohmann/json.hpp>
#include <sstream>

#include "actors/master/master_home.hpp"
#include "config/units.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

constexpr std::array<const char*, 4> limit_keys{"teams", "jobs", "names", "labels"};

std::vector<std::string> split_at_commas(const std::vector<std::string>& lists) {
  std::vector<std::string> items;
  for (const std::string& list : lists) {
    std::istringstream text(list + ",");  // An empty item is kept, for the master to refuse.
    for (std::string item; std::getline(text, item, ',');) {
      items.push_back(item);
    }
  }
  return items;
}

Table::Row token_row(const Json& token) {
  std::string limits;
  for (const char* key : limit_keys) {
    if (!token.value(key, Json()).is_null()) {
      limits += fmt::format("{}{}={}", limits.empty() ? "" : " ", key, cell(token.at(key)));
    }
  }
  if (const Json person = token.value("person", Json()); !person.is_null()) {
    limits = fmt::format("{}, signed in as {}", cell(person), cell(token.at("rights")));
  }
  return {cell(token.at("name")), cell(token.at("role")), age_cell(token.at("created_at")),
          cell(token.at("expires_at")), limits};
}

Table::Row audit_row(const Json& entry) {
  return {cell(entry.at("time")), cell(entry.at("who")), cell(entry.at("deed")),
          cell(entry.at("detail"))};
}

}  // namespace

int list_tokens(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/tokens"),
                       {"TOKEN", "ROLE", "CREATED", "EXPIRES", "LIMITS"}, token_row);
}

int create_token(const Arguments& arguments) {
  if (!from_name<Role>(arguments.at("--role"))) {
    throw UsageError("--role must be admin, user, viewer or agent");
  }
  Json wanted{{"role", arguments.at("--role")}, {"name", arguments.find("--name").value_or("")}};
  arguments.read("--expires", wanted["expires"],
                 [](const std::string& text) { return spell_duration(parse_duration(text)); });
  for (const std::string key : limit_keys) {
    if (arguments.has("--" + key)) {
      wanted[key] = split_at_commas(arguments.all("--" + key));
    }
  }
  print(cell(Remote(arguments).post("/tokens", wanted).at("token")) + "\n");
  return 0;
}

int revoke_token(const Arguments& arguments) {
  Remote(arguments).tell("DELETE", path_of("tokens", arguments.at("NAME")));
  return 0;
}

int recover_token(const Arguments& arguments) {
  say(fmt::format("the token \"admin\" has been replaced; the new one is in {}",
                  recover_admin_token(master_home_in(arguments)).string()));
  return 0;
}

int list_audit(const Arguments& arguments) {
  return print_listing(arguments, newest_of("/audit?", arguments),
                       {"TIME", "WHO", "DEED", "DETAIL"}, audit_row);
}

}  // namespace drover::cli
