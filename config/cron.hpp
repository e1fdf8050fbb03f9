// Cron as Jenkins spells it, down to the value that H takes for a job's name. It knows calendars,
// and leaves time zones to config/schedule.hpp.
#pragma once

#include <cctz/civil_time.h>

#include <bitset>
#include <string>
#include <string_view>
#include <vector>

namespace drover {

/// A minute matches if all five fields do. Unix's cron would take either kind of day.
struct CronLine {
  using Values = std::bitset<60>;
  Values minutes;
  Values hours;
  Values days;
  Values months;
  Values weekdays;  ///< From Sunday, which is 0.

  /// The first match that is later than `time`. A line that was parsed always has one.
  cctz::civil_minute next_after(cctz::civil_minute time) const;
  bool names_every_hour() const { return hours.count() == 24; }
  bool operator==(const CronLine&) const = default;
};

struct Cron {
  /// Throws Error if a line is wrong or can never match, or if there is none.
  static Cron parse(std::string_view text, std::string_view job);

  std::vector<CronLine> lines;
  std::string time_zone;  ///< From a leading TZ= line, or empty.
};

}  // namespace drover
