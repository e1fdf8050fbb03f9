// What a master or an agent says about itself on standard error. ("Log" means a build's log.)
// spdlog stays behind this header, because including it costs each file a second.
#pragma once

#include <fmt/core.h>

#include <string>
#include <utility>

namespace drover {

enum class Level { debug, info, warning, error, off };

/// Silences what is below `level`. The default is info.
void report_from(Level level);
/// From now on each line is a JSON object, with the keys time, level and message.
void report_as_json();
/// Never waits for the terminal or the disk; when they can't keep up, the oldest lines go.
void report(Level level, const std::string& text);

template <class... Values>
void report_info(fmt::format_string<Values...> format, Values&&... values) {
  report(Level::info, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void report_warning(fmt::format_string<Values...> format, Values&&... values) {
  report(Level::warning, fmt::format(format, std::forward<Values>(values)...));
}

template <class... Values>
void report_error(fmt::format_string<Values...> format, Values&&... values) {
  report(Level::error, fmt::format(format, std::forward<Values>(values)...));
}

/// Replaces control characters, so that another's text can't steer a terminal or forge a line.
std::string printable(std::string_view text);

}  // namespace drover
