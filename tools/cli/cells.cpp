#include "tools/cli/cells.hpp"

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

std::string age_cell(const Json& time) {
  std::tm parts{};
  if (::strptime(cell(time).c_str(), "%Y-%m-%dT%H:%M:%S", &parts) == nullptr) {
    return "";
  }
  const std::chrono::seconds age(std::time(nullptr) - ::timegm(&parts));
  return age.count() < 2 ? "just now" : describe_duration(age) + " ago";
}

std::string variables_cell(const Json& variables) {
  std::string joined;
  for (const auto& [name, value] : variables.items()) {
    joined += (joined.empty() ? "" : " ") + name + "=" + cell(value);
  }
  return joined;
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
