#include "tools/cli/cells.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <nlohmann/json.hpp>

#include "config/units.hpp"

namespace drover::cli {

std::string cell(const Json& value) {
  if (value.is_string()) {
    return value.get<std::string>();
  }
  if (!value.is_array()) {
    return value.is_null() ? "" : http::json_text(value);
  }
  std::string joined;
  for (const Json& element : value) {
    joined += (joined.empty() ? "" : ",") + cell(element);
  }
  return joined;
}

std::string duration_cell(const Json& milliseconds) {
  return milliseconds.is_null() ? "" : describe_duration(Duration(milliseconds.get<long>()));
}

std::string size_cell(const Json& bytes) { return describe_size(bytes.get<std::uint64_t>()); }

std::optional<Duration> age_of(const Json& time) {
  std::tm parts{};
  if (::strptime(cell(time).c_str(), "%FT%T", &parts) == nullptr) {
    return std::nullopt;
  }
  return std::chrono::seconds(std::time(nullptr) - ::timegm(&parts));
}

std::string age_cell(const Json& time) {
  const auto age = age_of(time);
  if (!age) {
    return "";
  }
  return *age < std::chrono::seconds(2) ? "just now" : describe_duration(*age) + " ago";
}

std::string variables_cell(const Json& variables) {
  std::string joined;
  for (const auto& [name, value] : variables.items()) {
    joined += (joined.empty() ? "" : " ") + name + "=" + cell(value);
  }
  return joined;
}

std::vector<std::pair<std::string, Json>> leaves_of(const std::string& path, const Json& value) {
  std::vector<std::pair<std::string, Json>> leaves;
  if (value.is_object() || (value.is_array() && !value.empty() && value[0].is_structured())) {
    for (const auto& [key, inner] : value.items()) {
      std::ranges::move(leaves_of(fmt::format("{}.{}", path, key), inner),
                        std::back_inserter(leaves));
    }
  } else {
    leaves.emplace_back(path, value);
  }
  return leaves;
}

void print_json(const Json& value) {
  // In ASCII, as a terminal would obey the control characters beyond it.
  print(value.dump(2, ' ', true, Json::error_handler_t::replace) + "\n");
}

int print_listing(const Arguments& arguments, const Json& list, Table::Row heading,
                  Table::Row (*row_of)(const Json&)) {
  if (arguments.has("--json")) {
    print_json(list);
    return 0;
  }
  Table table(std::move(heading));
  for (const Json& element : list) {
    table.add(row_of(element));
  }
  print(table.text());
  return 0;
}

}  // namespace drover::cli
