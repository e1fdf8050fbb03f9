// What a success does to the jobs that name its own in `after`.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/build.hpp"

namespace drover {

/// Queues their builds, or makes them due if they need a commit. False if there are no such jobs.
bool queue_dependents(Sql& sql, const BuildRecord& success, LogPolicy default_policy);

}  // namespace drover
