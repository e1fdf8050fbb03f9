// `drover cache`.
#include <nlohmann/json.hpp>

#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {
namespace {

/// The keys are the agent's, so that one of another version is shown in full.
void print_status(const Json& status) {
  Table table;
  for (const auto& [key, value] : status.items()) {
    const bool is_size = (key.ends_with("bytes") || key == "limit") && value.is_number_unsigned();
    table.add({cell(Json(key)), is_size ? describe_size(value.get<std::uint64_t>()) : cell(value)});
  }
  print(table.text());
}

}  // namespace

int manage_cache(const Arguments& arguments) {
  const std::string path = path_of("agents", arguments.at("AGENT")) + "/cache";
  const auto action = arguments.find("ACTION");
  const auto job = arguments.find("JOB");
  if (!action) {
    const Json status = Remote(arguments).get(path);
    if (arguments.has("--json")) {
      print_json(status);
    } else {
      print_status(status);
    }
  } else if (action == "warm") {
    if (!job) {
      throw UsageError("name the job whose files the agent is to get");
    }
    Remote(arguments).tell("POST", path + "/warm", http::json_text({{"job", *job}}));
  } else if (action == "evict") {
    if (job) {
      throw UsageError(wording::quote(*job) + " is one word too many");
    }
    Remote(arguments).tell("POST", path + "/evict");
  } else {
    throw UsageError("a cache can warm or evict, but not " + wording::quote(*action));
  }
  return 0;
}

}  // namespace drover::cli
