// The API's JSON, worded for people.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "messages/ids.hpp"
#include "tools/cli/command.hpp"
#include "tools/cli/output.hpp"
#include "tools/http/json.hpp"

namespace drover::cli {

using http::Json;

/// A string as it is, a list joined by commas, and nothing for null.
std::string cell(const Json& value);
std::string duration_cell(const Json& milliseconds);
std::string size_cell(const Json& bytes);
/// Nothing for null.
std::optional<Duration> age_of(const Json& time);
/// "5 min ago"
std::string age_cell(const Json& time);
/// "A=1 B=2"
std::string variables_cell(const Json& variables);

/// Each scalar, and each list of scalars, below `value`, named by its path: "state.jobs.0.name".
std::vector<std::pair<std::string, Json>> leaves_of(const std::string& path, const Json& value);

void print_json(const Json& value);
/// Prints the list itself under --json, and otherwise a table with a row for each element.
int print_listing(const Arguments& arguments, const Json& list, Table::Row heading,
                  Table::Row (*row_of)(const Json&));

}  // namespace drover::cli
