// When a job's `cron` fires. The keeper must not link this, which needs cctz, OpenSSL and tzdata,
// so a definition is parsed without it.
#pragma once

#include <cctz/time_zone.h>

#include "config/cron.hpp"
#include "messages/job.hpp"

namespace drover {

class Schedule {
 public:
  /// Throws Error if `cron` is wrong or the zone is unknown. May read the zone's file.
  Schedule(const Triggers& triggers, std::string_view job);

  /// The first firing that is later than `moment`. Times that a change of the clocks skips fire at
  /// the change. One that it repeats fires the first time, and again only if its line names every
  /// hour, because such a line means an interval.
  Timestamp next_after(Timestamp moment) const;

 private:
  Timestamp next_of(const CronLine& line, Timestamp moment) const;

  Cron cron_;
  cctz::time_zone zone_;
};

/// This machine's zone if the name is empty. Throws Error if it is unknown.
cctz::time_zone find_time_zone(const std::string& name);

}  // namespace drover
