// `drover jobs plan`: what a build of a job file would run if every stage passed. It drives the
// same Course as a master does.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/master/graph/course.hpp"
#include "actors/master/graph/stage_views.hpp"
#include "config/rules.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/jobs/local_job.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {

namespace {

/// Outputs aren't known yet, so each stands for itself.
Variables placeholders_for(const Stage& stage) {
  Variables outputs;
  for (const std::string& name : stage.outputs) {
    outputs[name] = "${" + name + "}";
  }
  return outputs;
}

/// Empty unless the stage's condition reads an output.
std::string open_condition(const Standings& standings, Graph::Index index) {
  const Graph::Node& node = standings.graph()[index];
  Variables variables = node.when.is_blank() ? Variables() : standings.all_variables_of(index);
  const auto is_open = [&](const std::string& name) {
    return variables[name] == "${" + name + "}";
  };
  return std::ranges::any_of(node.when.variables(), is_open) ? node.stage->when : "";
}

/// Passes every stage, a round at a time. Returns each one's question and round.
std::map<std::string, Json> play(Course& course) {
  std::map<std::string, Json> notes;
  std::uint64_t last_id = 0;
  course.advance();
  for (int round = 1; !course.build().outcome; ++round) {
    for (const StageView& stage : views_of(course.standings())) {
      if (!stage.question.empty()) {
        notes[stage.name]["approval"] = stage.question;
        course.answer({{stage.name, true}});
      }
    }
    course.advance();
    for (AttemptRecord attempt : course.take_change().value_or(BuildRecord()).attempts) {
      if (!attempt.outcome) {
        notes[attempt.stage]["round"] = round;
        attempt.id = AttemptId{++last_id};
        course.note_id(attempt);
        const Graph& graph = course.standings().graph();
        course.end(
            attempt.id,
            {{.outputs = placeholders_for(*graph[graph.find(attempt.stage).front()].stage)}});
      }
    }
    course.advance();
  }
  return notes;
}

Json plan_of(Course& course) {
  auto notes = play(course);
  const Standings& standings = course.standings();
  Json plan = Json::array();
  for (const StageView& stage : views_of(standings)) {
    const Graph::Index index = plan.size();
    const AttemptRecord* attempt = standings.last_attempt(index);
    const std::string condition = open_condition(standings, index);
    const bool runs = stage.result == BuildResult::success;
    Json entry{{"name", shown_stage_name(stage.name)},
               {"runs", condition.empty() ? Json(runs) : Json()},
               {"why", http::or_null(condition.empty() ? stage.why
                                                       : "it depends on an output: " + condition)},
               {"needs", *stage.needs},
               {"labels", attempt != nullptr ? attempt->labels : ""},
               {"lock", http::or_null(attempt != nullptr ? attempt->lock : "")},
               {"round", nullptr},
               {"approval", nullptr}};
    entry.update(notes.contains(stage.name) ? notes[stage.name] : Json::object());
    plan.push_back(std::move(entry));
  }
  return plan;
}

/// No repository is asked, so every path counts as changed.
std::shared_ptr<const Revision> revision_for(const Job& job,
                                             const std::optional<std::string>& name) {
  if (!name) {
    return nullptr;
  }
  const auto refs = refs_named(*name);
  const bool is_tag =
      job.source && job.source->tags != RefGlobs{"*"} && matches_any(job.source->tags, *name);
  const std::string& ref = name->starts_with("refs/") ? *name : is_tag ? refs.back() : refs.at(1);
  return std::make_shared<Revision>(Revision{
      .ref = ref,
      .pull_request = pull_request_in(ref) != 0 ? std::optional(PullRequest{.is_from_fork = false})
                                                : std::nullopt,
      .is_trusted = trusts(job.source.value_or(Source()), ref)});
}

Table::Row plan_row(const Json& stage) {
  std::vector<std::string> notes{cell(stage.at("why"))};
  for (const auto& [key, words] : {std::pair{"approval", "asks: "}, {"lock", "holds the lock "}}) {
    notes.push_back(stage.at(key).is_null() ? "" : words + cell(stage.at(key)));
  }
  std::erase(notes, "");
  std::map<std::string, std::vector<std::string>> by_matrix;
  for (const std::string name : stage.at("needs")) {
    by_matrix[name.substr(0, name.find('['))].push_back(name);
  }
  std::vector<std::string> needs;
  needs.reserve(by_matrix.size());
  for (const auto& [matrix, names] : by_matrix) {
    needs.push_back(names.size() == 1 ? names.front()
                                      : fmt::format("{}[{} of them]", matrix, names.size()));
  }
  return {cell(stage.at("name")),
          stage.at("runs").is_null() ? "maybe"
          : stage.at("runs") == true ? "yes"
                                     : "no",
          cell(stage.at("round")),
          cell(needs),
          cell(stage.at("labels")),
          fmt::format("{}", fmt::join(notes, "; "))};
}

}  // namespace

int plan_job(const Arguments& arguments) {
  const auto graph = std::make_shared<const Graph>(JobFiles().read(arguments.at("FILE")));
  const Job& job = graph->job();
  if (job.source && !job.source->file.empty()) {
    throw Error(Error::Kind::invalid,
                "the job's work is in " + job.source->file + "; plan that file");
  }
  Course course(graph,
                {.name = {job.name, 1},
                 .has_stages = !job.stages.empty(),
                 .parameters = fill_parameters(job, parameters_in(arguments)),
                 .labels = job.labels,
                 .revision = revision_for(job, arguments.find("--ref"))},
                LogPolicy::batched);
  return print_listing(arguments, plan_of(course),
                       {"STAGE", "RUNS", "ROUND", "NEEDS", "LABELS", "NOTE"}, plan_row);
}

}  // namespace drover::cli
