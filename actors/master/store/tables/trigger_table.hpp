// Jobs' triggers, kept beside their definitions so that finding what to start parses no job.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "messages/farm.hpp"

namespace drover {

/// Throws Error if `after` closes a cycle.
void put_upstreams(Sql& sql, const std::string& job, const std::vector<After>& after);
/// The enabled jobs that name this one in `after`.
std::vector<std::string> dependents_of(Sql& sql, const std::string& job);
/// Whether any job names it with `inputs`.
bool is_handed_on(Sql& sql, const std::string& job);

/// Plans the first firing after `now`, unless the schedule is as it was. A disabled job has no
/// plan, and so nothing to catch up on. Throws Error if the schedule is wrong.
void put_schedule(Sql& sql, const JobRecord& record, Timestamp now);
void delete_schedule(Sql& sql, const std::string& job);

/// However many of a job's times have passed, they make one firing.
std::vector<Firing> due_firings(Sql& sql, Timestamp now);
/// Moves on to the next time, unless the job's schedule has changed meanwhile.
void settle_firing(Sql& sql, const Firing& firing, Timestamp now);

}  // namespace drover
