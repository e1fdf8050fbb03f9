#include "tools/jenkins/form.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/wording.hpp"
#include "tools/http/json.hpp"
#include "tools/http/router.hpp"

namespace drover::jenkins {
namespace {

using http::Json;

constexpr std::array jenkins_own_fields{"cause", "delay",      "Jenkins-Crumb", "json",
                                        "token", "redirectTo", "statusCode",    "Submit"};

Error invalid(const std::string& message) { return {Error::Kind::invalid, message}; }

/// The value after `key=` in a header, with or without quotes.
std::optional<std::string> attribute(std::string_view header, const std::string& key) {
  for (const std::string& opening : {"; " + key + "=", ";" + key + "="}) {
    if (const auto start = header.find(opening); start != std::string::npos) {
      const std::string_view rest = header.substr(start + opening.size());
      return std::string(rest.starts_with('"') ? rest.substr(1, rest.find('"', 1) - 1)
                                               : rest.substr(0, rest.find_first_of(";\r")));
    }
  }
  return std::nullopt;
}

void add_part(std::string_view part, Variables& fields) {
  constexpr std::string_view blank_line = "\r\n\r\n";
  const std::size_t head_size = part.find(blank_line);
  const auto name = attribute(part.substr(0, head_size), "name");
  if (head_size == std::string::npos || !name) {
    throw invalid("a part of the form has no name");
  }
  if (attribute(part.substr(0, head_size), "filename")) {
    throw invalid(
        fmt::format("{} is a file, and parameters can only be text", wording::quote(*name)));
  }
  fields[*name] = part.substr(head_size + blank_line.size());
}

Variables multipart_fields(const std::string& type, const std::string& body) {
  constexpr std::size_t boundary_limit = 70;  // RFC 2046.
  const std::string boundary = attribute(type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > boundary_limit) {
    throw invalid(
        fmt::format("a multipart form needs a boundary of 1 to {} bytes", boundary_limit));
  }
  const std::string delimiter = "\r\n--" + boundary;
  const std::string text = "\r\n" + body;
  Variables fields;
  std::string_view rest = text;
  for (bool is_preamble = true; is_preamble || !rest.starts_with("--"); is_preamble = false) {
    const std::size_t end = rest.find(delimiter);
    if (end == std::string::npos) {
      throw invalid("the form lacks its closing boundary");
    }
    if (!is_preamble) {
      add_part(rest.substr(0, end), fields);
    }
    rest.remove_prefix(end + delimiter.size());
  }
  return fields;
}

/// {"parameter": [{"name": "A", "value": "1"}]}, where a single parameter needs no list.
/// gojenkins sends {"A": "1"} instead.
Variables parameters_in(const Json& form, const Job& job) {
  const Json given = form.is_object() ? form.value("parameter", Json::array()) : Json();
  Variables parameters;
  for (const auto& [name, value] : form.items()) {
    if (job.parameters.contains(name) && value.is_string() && given.empty()) {
      parameters[name] = value.get<std::string>();
    }
  }
  for (const Json& one : given.is_array() ? given : Json::array({given})) {
    if (!one.contains("name") || !one.at("name").is_string() || !one.contains("value") ||
        one.at("value").is_structured() || one.at("value").is_null()) {
      throw invalid(R"(json must be as in {"parameter": [{"name": "TARGET", "value": "test"}]})");
    }
    const Json& value = one.at("value");
    parameters[one.at("name").get<std::string>()] =
        value.is_string() ? value.get<std::string>() : http::json_text(value);
  }
  return parameters;
}

}  // namespace

Variables fields_of(const http::Request& request) {
  const std::string type = http::lookup(request.headers, "Content-Type").value_or("");
  Variables fields = request.query;
  if (type.starts_with("application/x-www-form-urlencoded")) {
    fields.merge(http::parse_query(request.body));
  } else if (type.starts_with("multipart/form-data")) {
    fields.merge(multipart_fields(type, request.body));
  }
  fields.erase("");  // From a stray &.
  return fields;
}

Variables parameters_among(Variables fields, const Job& job) {
  Variables parameters;
  if (fields.contains("json") && !job.parameters.contains("json") && !fields.at("json").empty()) {
    parameters = parameters_in(http::parse_json(fields.at("json")), job);
    // Jenkins's own form sends each parameter in these two fields as well.
    fields.erase("name");
    fields.erase("value");
  }
  parameters.merge(fields);
  for (const char* name : jenkins_own_fields) {
    if (!job.parameters.contains(name)) {
      parameters.erase(name);
    }
  }
  return parameters;
}

}  // namespace drover::jenkins
