// The commands that steer a pipeline.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {

namespace {

int answer(const Arguments& arguments, const std::string& verb) {
  Remote(arguments).tell("POST", build_path_in(arguments) + "/" + verb,
                         http::json_text({{"stage", arguments.find("STAGE").value_or("")}}));
  return 0;
}

}  // namespace

int approve_stage(const Arguments& arguments) { return answer(arguments, "approve"); }

int reject_stage(const Arguments& arguments) { return answer(arguments, "reject"); }

int retry_build(const Arguments& arguments) {
  if (arguments.has("--all") && arguments.has("--stage")) {
    throw UsageError("give --stage or --all, not both");
  }
  Json body{{"all", arguments.has("--all")}};
  if (const auto stage = arguments.find("--stage")) {
    body["stage"] = *stage;
  }
  const BuildName build =
      name_in(Remote(arguments).post(build_path_in(arguments) + "/retry", body));
  print(fmt::format("{} {}\n", build.job, build.number));
  return 0;
}

}  // namespace drover::cli
