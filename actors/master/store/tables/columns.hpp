// How the tables spell the values that they have in common.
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

template <class T>
std::shared_ptr<const T> read_shared(Row& row) {
  return row.skip_null() ? nullptr : std::make_shared<const T>(read_json<T>(row));
}

template <class T>
std::optional<std::string> text_of(const std::shared_ptr<const T>& value) {
  return value ? std::optional(to_text(*value)) : std::nullopt;
}

inline Teams read_teams(Row& row) { return {read_json<std::set<std::string>>(row)}; }
inline std::string text_of(const Teams& teams) { return to_text(teams.names); }

/// The build that retention must spare, as another needs its artifacts.
inline std::optional<BuildId> input_build_of(const std::shared_ptr<const Upstream>& upstream) {
  return upstream && !upstream->inputs.empty() ? std::optional(upstream->build.id) : std::nullopt;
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
