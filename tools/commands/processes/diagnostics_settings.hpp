// The settings that a master and an agent share: what they say about themselves, and how.
#pragma once

#include "actors/platform/diagnostics.hpp"
#include "tools/commands/processes/settings.hpp"

namespace drover::cli {

enum class Verbosity : std::uint8_t { debug, info, warning, error };
constexpr auto names(Verbosity) {
  return std::to_array<std::string_view>({"debug", "info", "warning", "error"});
}

enum class ReportFormat : std::uint8_t { text, json };
constexpr auto names(ReportFormat) { return std::to_array<std::string_view>({"text", "json"}); }

inline void set_up_diagnostics(Settings& given) {
  Verbosity verbosity = Verbosity::info;
  ReportFormat format = ReportFormat::text;
  given.take_choice("log-level", verbosity);
  given.take_choice("log-format", format);
  report_from(static_cast<Level>(verbosity));
  if (format == ReportFormat::json) {
    report_as_json();
  }
  given.report_sources();
}

}  // namespace drover::cli
