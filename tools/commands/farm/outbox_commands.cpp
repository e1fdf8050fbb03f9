// `drover outbox`.
#include <nlohmann/json.hpp>

#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/commands.hpp"

namespace drover::cli {
namespace {

Table::Row destination_row(const Json& one) {
  return {cell(one.at("id")), cell(one.at("destination")), cell(one.at("waiting")),
          age_cell(one.at("oldest_at")), cell(one.at("trouble"))};
}

}  // namespace

int list_outbox(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/outbox"),
                       {"ID", "DESTINATION", "WAITING", "OLDEST", "TROUBLE"}, destination_row);
}

int drop_from_outbox(const Arguments& arguments) {
  Remote(arguments).tell("DELETE", path_of("outbox", arguments.at("ID")));
  return 0;
}

}  // namespace drover::cli
