// Jobs and their definitions. A function that names a missing job throws.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/farm.hpp"
#include "messages/scheduling.hpp"

namespace drover {

/// Keeps it for as long as a job or a build refers to it.
Digest put_definition(Sql& sql, const Job& job);

/// Throws if its schedule is wrong, or its `after` closes a cycle.
void put_job(Sql& sql, const Job& job, const std::string& by = "", const Teams& authors = {});
void enable_job(Sql& sql, const std::string& name, bool enabled);
/// Refused while the job has unfinished builds. Its history is left to retention.
void remove_job(Sql& sql, const std::string& name);

JobRecord get_job(Sql& sql, const std::string& name);
std::vector<JobRecord> list_jobs(Sql& sql);
JobRules rules_of(const JobRecord& record);

Digest current_definition(Sql& sql, const std::string& job);
std::string get_definition(Sql& sql, const Digest& digest);

}  // namespace drover
