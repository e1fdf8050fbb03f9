// The commands about the farm as a whole.
#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {

int show_status(const Arguments& arguments) {
  const Json status = Remote(arguments).get("/status");
  if (arguments.has("--json")) {
    print_json(status);
    return 0;
  }
  Table table;
  table.add({"version", cell(status.at("version"))});
  table.add({"running", cell(status.at("running"))});
  table.add({"queued", cell(status.at("queued")) +
                           (status.at("queue_paused") == true ? " (the queue is paused)" : "")});
  table.add(
      {"store", status.at("store_trouble").is_null() ? "ok" : cell(status.at("store_trouble"))});
  print(table.text());
  return 0;
}

int pause_queue(const Arguments& arguments) {
  Remote(arguments).tell("POST", "/queue/pause");
  return 0;
}

int resume_queue(const Arguments& arguments) {
  Remote(arguments).tell("POST", "/queue/resume");
  return 0;
}

}  // namespace drover::cli
