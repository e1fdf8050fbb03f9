#include "config/schedule.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// cctz would open any path.
bool is_zone_name(std::string_view name) {
  const auto is_allowed = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '/' || letter == '_' || letter == '+' ||
           letter == '-';
  };
  return name.size() <= limits::name_length && !name.starts_with('/') &&
         std::ranges::all_of(name, is_allowed);
}

std::string zone_name(const Cron& cron, const Triggers& triggers) {
  if (cron.time_zone.empty()) {
    return triggers.time_zone;
  }
  if (!triggers.time_zone.empty() && triggers.time_zone != cron.time_zone) {
    throw Error(Error::Kind::invalid,
                fmt::format("TZ= says {} and time_zone says {}; keep one of them",
                            wording::quote(cron.time_zone), wording::quote(triggers.time_zone)));
  }
  return cron.time_zone;
}

}  // namespace

cctz::time_zone find_time_zone(const std::string& name) {
  if (name.empty()) {
    return cctz::local_time_zone();
  }
  cctz::time_zone zone;
  if (!is_zone_name(name) || !cctz::load_time_zone(name, &zone)) {
    throw Error(Error::Kind::invalid,
                fmt::format("unknown time zone {}; use a name from the tzdata package, such as "
                            "\"Europe/Paris\" or \"UTC\"",
                            wording::quote(name)));
  }
  return zone;
}

Schedule::Schedule(const Triggers& triggers, std::string_view job)
    : cron_(Cron::parse(triggers.cron, job)), zone_(find_time_zone(zone_name(cron_, triggers))) {}

Timestamp Schedule::next_after(Timestamp moment) const {
  Timestamp next = Timestamp::max();
  for (const CronLine& line : cron_.lines) {
    next = std::min(next, next_of(line, moment));
  }
  return next;
}

Timestamp Schedule::next_of(const CronLine& line, Timestamp moment) const {
  // If the clocks are about to go back, times that have passed will come again.
  const cctz::civil_second shown = cctz::convert(moment, zone_);
  const auto present = zone_.lookup(shown);
  cctz::civil_minute time(shown - (present.post - present.pre).count());

  Timestamp repeat = Timestamp::max();
  while (true) {
    time = line.next_after(time);
    const auto found = zone_.lookup(time);
    const Timestamp first =
        found.kind == cctz::time_zone::civil_lookup::SKIPPED ? found.trans : found.pre;
    if (first > moment) {
      return std::min(first, repeat);
    }
    if (line.names_every_hour() && found.post > moment) {
      repeat = std::min<Timestamp>(repeat, found.post);
    }
  }
}

}  // namespace drover
