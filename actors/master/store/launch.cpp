#include "actors/master/store/launch.hpp"

#include "actors/master/graph/course.hpp"
#include "actors/master/graph/orders.hpp"
#include "actors/master/store/tables/attempt_table.hpp"
#include "actors/master/store/tables/build_table.hpp"
#include "actors/master/store/tables/job_table.hpp"
#include "actors/master/store/tables/outbox_table.hpp"
#include "actors/master/store/tables/tool_table.hpp"
#include "config/jobs/job_file.hpp"

namespace drover {

GraphRef graph_of(Sql& sql, const Digest& definition) {
  return std::make_shared<Graph>(parse_definition(get_definition(sql, definition)));
}

DraftBuild draft_build(Sql& sql, Job own, Cause cause, const std::optional<Prepared>& prepared) {
  const bool has_file = prepared && prepared->job;
  const auto graph = std::make_shared<const Graph>(has_file ? Job(*prepared->job) : std::move(own));
  const Job& job = graph->job();
  return {graph,
          {.name = {job.name},
           .definition = has_file ? put_definition(sql, job) : current_definition(sql, job.name),
           .parameters = job.default_parameters(),
           .labels = job.labels,
           .cause = std::move(cause),
           .tools = current_tools(sql, job),
           .revision = prepared ? prepared->revision : nullptr}};
}

Acceptance launch(Sql& sql, DraftBuild draft, LogPolicy default_policy,
                  const std::string& idempotency_key) {
  const Graph& graph = *draft.graph;
  BuildRecord& build = draft.build;
  build.has_stages = !graph.job().stages.empty();
  build.is_reported = has_reports(graph.job());
  build.queued_at = wall_clock();
  insert_build(sql, build, ticket_for(graph, build).claims, idempotency_key);
  report_queued(sql, graph.job(), build.id);

  Course course(draft.graph, std::move(build), default_policy);
  course.queue_what_is_due();
  Acceptance accepted{course.build(), Enqueue{ticket_for(graph, course.build())}};
  for (AttemptRecord& attempt : accepted.build.attempts) {
    save_attempt(sql, accepted.build.id, attempt);
    if (attempt.state == BuildState::queued) {
      accepted.queued->attempts.push_back(queue_entry_for(course.standings(), attempt));
    }
  }
  return accepted;
}

}  // namespace drover
