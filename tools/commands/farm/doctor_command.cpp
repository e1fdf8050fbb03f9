// `drover doctor`.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/platform/diagnostics.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {

int consult_doctor(const Arguments& arguments) {
  const Json findings = Remote(arguments).get("/doctor");
  if (arguments.has("--json")) {
    print_json(findings);
    return 0;
  }
  std::string text;
  for (const Json& finding : findings) {
    text +=
        fmt::format("{}{}\n  {}\n", text.empty() ? "" : "\n",
                    printable(cell(finding.at("problem"))), printable(cell(finding.at("advice"))));
  }
  print(text.empty() ? "Nothing is slow or wrong in the disk, logs, queue, agents or actors.\n"
                     : text);
  return 0;
}

}  // namespace drover::cli
