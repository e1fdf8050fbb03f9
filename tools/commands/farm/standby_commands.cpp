// `masters` and `handover`.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/output.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

constexpr std::chrono::seconds handover_patience{60};

Table::Row master_row(const Json& one) {
  return {cell(one.at("name")),    cell(one.at("state")),   cell(one.at("url")),
          cell(one.at("cluster")), cell(one.at("version")), cell(one.at("trouble"))};
}

}  // namespace

int list_masters(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/masters"),
                       {"NAME", "STATE", "URL", "CLUSTER", "VERSION", "TROUBLE"}, master_row);
}

int hand_over(const Arguments& arguments) {
  Whereabouts farm = require_master(arguments);
  const Json before = Remote(farm).post("/handover", Json::object());
  const Json& former = before.at(0);
  for (const Json& master : before) {
    farm.url.add_other(master.at("url").get<std::string>());
  }
  farm.home.reset();
  for (const auto deadline = std::chrono::steady_clock::now() + handover_patience;
       std::chrono::steady_clock::now() < deadline; pause_for(Duration(50))) {
    const auto now = result_of([&] { return Json(Remote(farm).get("/masters").at(0)); });
    if (now && now.value().at("epoch") != former.at("epoch")) {
      if (now.value().at("name") == former.at("name")) {
        throw Error(Error::Kind::unavailable,
                    "no standby took the lease, so its holder has it again; see what they report");
      }
      say(fmt::format("{} runs the farm now, at {}", cell(now.value().at("name")),
                      cell(now.value().at("url"))));
      return 0;
    }
  }
  throw Error(Error::Kind::unavailable,
              "the lease is given up, but no master answers from here; see what they report");
}

}  // namespace drover::cli
