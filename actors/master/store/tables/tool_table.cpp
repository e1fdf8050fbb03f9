#include "actors/master/store/tables/tool_table.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "actors/master/store/tables/capacity.hpp"
#include "config/wording.hpp"
#include "messages/build_json.hpp"

namespace drover {
namespace {

const std::string select_tools = "SELECT current, version, files, bytes, added_at FROM tools ";

ToolRecord read_tool(Row& row) {
  return {nlohmann::json::parse(row.text()), row.number<std::uint64_t>(),
          row.number<std::uint64_t>(), row.number<std::uint64_t>(), row.time()};
}

std::optional<ToolRecord> find_tool(Sql& sql, const std::string& name) {
  return sql.one(select_tools + "WHERE name = ?", {name}, read_tool);
}

}  // namespace

ToolRecord put_tool(Sql& sql, const ToolRecord& tool) {
  const std::string& name = tool.current.name;
  const auto earlier = find_tool(sql, name);
  if (!earlier || earlier->current != tool.current) {
    sql.run("REPLACE INTO tools VALUES (?, ?, ?, ?, ?, ?)",
            {name, to_text(tool.current), earlier ? earlier->version + 1 : 1, tool.files,
             tool.bytes, wall_clock()});
    capacity::tools.enforce(sql);
  }
  return find_tool(sql, name).value();
}

void delete_tool(Sql& sql, const std::string& name) {
  if (sql.run("DELETE FROM tools WHERE name = ?", {name}) == 0) {
    throw Error(
        Error::Kind::not_found,
        fmt::format("there is no tool {}; `drover tools` lists them", wording::quote(name)));
  }
}

std::vector<ToolRecord> list_tools(Sql& sql) {
  return sql.all(select_tools + "ORDER BY name", {}, read_tool);
}

std::vector<ToolVersion> current_tools(Sql& sql, const Job& job) {
  std::vector<ToolVersion> tools;
  for (const std::string& name : job.all(&Work::tools)) {
    if (const auto tool = find_tool(sql, name)) {
      tools.push_back(tool->current);
    }
  }
  return tools;
}

std::vector<ToolVersion> require_tools(Sql& sql, const Job& job) {
  for (const std::string& name : job.all(&Work::tools)) {
    if (!find_tool(sql, name)) {
      throw Error(Error::Kind::conflict,
                  fmt::format("job \"{0}\" needs the tool {1}; `drover tools add {1} DIR` adds it",
                              job.name, name));
    }
  }
  return current_tools(sql, job);
}

std::vector<ToolVersion> needed_tools(Sql& sql) {
  return sql.all(
      "SELECT current FROM tools UNION SELECT tool.value FROM builds INDEXED BY unfinished_builds, "
      "json_each(builds.tools) AS tool WHERE finished_at IS NULL",
      {}, [](Row& row) { return nlohmann::json::parse(row.text()).get<ToolVersion>(); });
}

}  // namespace drover
