// `drover tools` and `drover mirrors`.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/blobs/tool_scanner.hpp"
#include "actors/platform/hash.hpp"
#include "config/rules.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"
#include "tools/commands/supplies/named_by_jobs.hpp"
#include "tools/commands/supplies/upload.hpp"

namespace drover::cli {
namespace {

Table::Row tool_row(const Json& tool) {
  return {cell(tool.at("name")),       cell(tool.at("version")),      cell(tool.at("files")),
          size_cell(tool.at("bytes")), age_cell(tool.at("added_at")), cell(tool.at("jobs"))};
}

Table::Row mirror_row(const Json& mirror) {
  return {cell(mirror.at("name")),
          cell(mirror.at("url")),
          cell(mirror.at("credentials")),
          cell(mirror.at("files")),
          size_cell(mirror.at("bytes")),
          cell(mirror.at("jobs")),
          cell(mirror.value("teams", Json())),
          cell(mirror.at("trouble"))};
}

}  // namespace

int list_tools(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/tools"),
                       {"TOOL", "VERSION", "FILES", "SIZE", "ADDED", "JOBS"}, tool_row);
}

int add_tool(const Arguments& arguments) {
  const std::string& name = arguments.at("NAME");
  check_name("tool", name);
  Remote master(arguments);
  ScannedTool tool = scan_tool(arguments.at("DIR"));
  std::ranges::for_each(tool.warnings, say);
  if (std::ranges::count(tool.listing, "bin", &ToolEntry::path) == 0) {
    say("the folder has no bin, so steps will find nothing of it on their PATH");
  }
  const std::string text = write_listing(tool.listing);
  parse_listing(text);  // What the master would refuse is refused before the upload.
  const MemoryFile listing;
  listing.file().write(text);
  const Digest digest{sha256(text)};
  tool.sources[digest] = listing.file().path();

  const std::uint64_t sent = upload_blobs(master, tool.sources);
  const Json added = master.put(path_of("tools", name), {{"listing", digest.hex()}});
  if (arguments.has("--json")) {
    print_json(added);
  } else {
    say(fmt::format("the master has version {} of the tool {}, with {} and {}; the upload was {}",
                    cell(added.at("version")), name, wording::count_of(added.at("files"), "file"),
                    size_cell(added.at("bytes")), describe_size(sent)));
  }
  return 0;
}

int remove_tool(const Arguments& arguments) { return remove_and_name_users("tools", arguments); }

int list_mirrors(const Arguments& arguments) {
  return print_listing(arguments, Remote(arguments).get("/mirrors"),
                       {"MIRROR", "URL", "SECRET", "FILES", "SIZE", "JOBS", "TEAMS", "TROUBLE"},
                       mirror_row);
}

int add_mirror(const Arguments& arguments) {
  Json mirror{{"url", arguments.at("URL")},
              {"credentials", arguments.find("--credentials").value_or("")}};
  if (arguments.has("--teams")) {  // An older master would refuse the key.
    mirror["teams"] = teams_in(arguments);
  }
  Remote(arguments).tell("PUT", path_of("mirrors", arguments.at("NAME")), http::json_text(mirror));
  return 0;
}

int remove_mirror(const Arguments& arguments) {
  return remove_and_name_users("mirrors", arguments);
}

}  // namespace drover::cli
