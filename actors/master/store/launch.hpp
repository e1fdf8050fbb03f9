// How a new build comes into the store, whatever has called for it.
#pragma once

#include "actors/master/store/sql.hpp"
#include "actors/master/store/values.hpp"
#include "config/stages/graph.hpp"

namespace drover {

using GraphRef = std::shared_ptr<const Graph>;

GraphRef graph_of(Sql& sql, const Digest& definition);

struct DraftBuild {
  GraphRef graph;
  BuildRecord build;
};

/// A build with the job's defaults. `own` is the job as the store has it, and `prepared` is for one
/// with a source. A secret or a tool that it lacks is left for the build to report.
DraftBuild draft_build(Sql& sql, Job own, Cause cause,
                       const std::optional<Prepared>& prepared = {});

/// Gives it its number, and queues the stages that need no other.
Acceptance launch(Sql& sql, DraftBuild draft, LogPolicy default_policy,
                  const std::string& idempotency_key = "");

}  // namespace drover
