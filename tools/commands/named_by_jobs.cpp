#include "tools/commands/named_by_jobs.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {
namespace {

Json find_named(const Json& list, const std::string& name) {
  const auto found = std::find_if(list.begin(), list.end(),
                                  [&](const Json& one) { return one.at("name") == name; });
  return found == list.end() ? Json::object() : *found;
}

}  // namespace

void warn_of_lacks(Remote& master, const Job& job) {
  const auto look_for = [&](std::string_view kind, const std::vector<std::string>& names,
                            std::string_view remedy) {
    const Json present = names.empty() ? Json::array() : master.get(fmt::format("/{}s", kind));
    for (const std::string& name : names) {
      if (find_named(present, name).empty()) {
        say(fmt::format(
            "job {0} can't run yet: there is no {1} {2}; `drover {1}s {3} {2}` mends that",
            job.name, kind, name, remedy));
      }
    }
  };
  look_for("tool", job.all(&Work::tools), "add");
  look_for("mirror", job.all(&Work::mirrors), "add");
  look_for("secret", job.all_secrets(), "set");
}

int remove_and_name_users(const std::string& collection, const Arguments& arguments) {
  const std::string& name = arguments.at("NAME");
  Remote master(arguments);
  const Json removed = find_named(master.get("/" + collection), name);
  master.tell("DELETE", path_of(collection, name));
  for (const char* kind : {"jobs", "mirrors"}) {
    if (const Json users = removed.value(kind, Json::array()); !users.empty()) {
      say(fmt::format("these {} name {}, and won't work until it is back: {}", kind, name,
                      cell(users)));
    }
  }
  return 0;
}

}  // namespace drover::cli
