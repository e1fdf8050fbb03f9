// How builds and attempts spell the values that they have in common.
#pragma once

#include <nlohmann/json.hpp>

#include "actors/master/store/sql.hpp"
#include "messages/build_json.hpp"

namespace drover {

template <class T>
T read_json(Row& row) {
  const std::string text = row.text();
  return text == "[]" || text == "{}" ? T() : nlohmann::json::parse(text).get<T>();
}

template <class Number>
std::optional<Number> optional_number(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.number<Number>());
}

inline std::optional<Timestamp> optional_time(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(row.time());
}

inline std::optional<Outcome> optional_outcome(Row& row) {
  return row.skip_null() ? std::nullopt : std::optional(read_json<Outcome>(row));
}

inline std::optional<std::string> text_of(const std::optional<Outcome>& outcome) {
  return outcome ? std::optional(to_text(*outcome)) : std::nullopt;
}

}  // namespace drover
