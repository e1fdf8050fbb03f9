// The outbox's entries. Each is added in the change that causes it.
#pragma once

#include "actors/master/store/sql.hpp"
#include "messages/build.hpp"

namespace drover {

/// Whether anyone outside may be told of its builds.
bool has_reports(const Job& job);

void report_queued(Sql& sql, const Job& job, BuildId build);
/// For a build that has just got its outcome.
void report_end(Sql& sql, const BuildRecord& build);

}  // namespace drover
