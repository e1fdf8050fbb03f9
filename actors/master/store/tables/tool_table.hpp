// The current version of each tool. A build keeps those that it was accepted with.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/tool.hpp"

namespace drover {

/// Changes nothing if the tool has these files already. Returns it as it is stored.
ToolRecord put_tool(Sql& sql, const ToolRecord& tool);
void delete_tool(Sql& sql, const std::string& name);
std::vector<ToolRecord> list_tools(Sql& sql);

/// Leaves out any of the job's tools that there isn't.
std::vector<ToolVersion> current_tools(Sql& sql, const Job& job);
/// As current_tools(), but throws an Error that names the first such.
std::vector<ToolVersion> require_tools(Sql& sql, const Job& job);

/// The versions that are current, or that an unfinished build has.
std::vector<ToolVersion> needed_tools(Sql& sql);

}  // namespace drover
