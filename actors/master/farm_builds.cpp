// Farm's operations on builds.
#include <fmt/format.h>

#include "actors/master/backup/home_state.hpp"
#include "actors/master/farm.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/master/supplies.hpp"
#include "actors/master/watches.hpp"
#include "config/labels.hpp"
#include "config/stages/graph.hpp"

namespace drover {

namespace {

using namespace std::chrono_literals;
using namespace farm_calls;

constexpr std::size_t idempotency_key_limit = 256;

void check_key(const std::string& idempotency_key) {
  if (idempotency_key.size() > idempotency_key_limit) {
    throw Error(Error::Kind::invalid,
                fmt::format("an idempotency key may have {} bytes at most", idempotency_key_limit));
  }
}

void add_revision(const MasterContext& context, Submission& submission) {
  const bool may_have_source =
      submission.definition ? submission.definition->source.has_value()
                            : !context.database.read(store::FindRepository{submission.job}).empty();
  if (!may_have_source ||
      context.database.read(store::FindBuildByKey{submission.job, submission.idempotency_key})) {
    return;
  }
  if (submission.definition) {  // Only a stored job has a watcher.
    change(context, PutJob{*submission.definition, submission.cause.user, submission.authors});
  }
  submission.prepared = Watches(context).prepare(submission.job, submission.ref);
}

/// False if an attempt doesn't answer, most likely because it has just finished.
bool add_progress(const MasterContext& context, BuildRecord& build) {
  bool is_current = true;
  for (AttemptRecord& attempt : build.attempts) {
    if (attempt.state == BuildState::running) {
      const auto actor = find<AttemptActor>(context, "attempt", attempt.name_in(build.name).text());
      if (auto progress = try_call<Progress>(actor, GetProgress{}, 1s)) {
        attempt.steps = std::move(progress->steps);
        attempt.log = std::move(progress->log);
      } else {
        is_current = false;
      }
    }
  }
  return is_current;
}

void add_reasons(const MasterContext& context, std::vector<BuildRecord>& builds) {
  std::vector<AttemptRecord*> unfinished;
  Explain request;
  for (BuildRecord& build : builds) {
    for (AttemptRecord& attempt : build.attempts) {
      if (!attempt.outcome) {
        unfinished.push_back(&attempt);
        request.attempts.push_back(attempt.id);
      }
    }
  }
  if (unfinished.empty()) {
    return;
  }
  const auto explained = call<Explanations>(scheduler(context), request);
  const auto failure = context.database.trouble();
  const std::string store_trouble = failure ? failure->what() : "";
  auto reason = explained.reasons.begin();
  for (AttemptRecord* attempt : unfinished) {
    attempt->waiting_for = !attempt->log.trouble.empty() ? attempt->log.trouble
                           : !reason->empty()            ? *reason
                                                         : store_trouble;
    ++reason;
  }
}

/// A question comes first, since it needs someone. Otherwise nothing, while any stage gets on.
std::string obstacle_of(const BuildRecord& build) {
  const auto& stages = build.stages;
  const auto is_under_way = [](const StageView& stage) {
    return stage.state == StageState::queued || stage.state == StageState::running;
  };
  auto stuck =
      std::ranges::find_if(stages, [](const StageView& stage) { return !stage.question.empty(); });
  if (stuck == stages.end() && std::ranges::none_of(stages, [&](const StageView& stage) {
        return is_under_way(stage) && stage.why.empty();
      })) {
    stuck = std::ranges::find_if(stages, is_under_way);
  }
  return stuck == stages.end() ? ""
         : build.has_stages && !build.lacks_approval()
             ? fmt::format("stage {}: {}", stuck->name, stuck->why)
             : stuck->why;
}

std::string cancelling(const BuildRecord& build) {
  const std::string obstacle = obstacle_of(build);
  return "cancelling, asked by " + build.cancelled_by + (obstacle.empty() ? "" : "; " + obstacle);
}

void add_stages(const MasterContext& context, BuildRecord& build) {
  build.stages = context.stages_of(build);
  build.waiting_for = build.cancelled_by.empty() ? obstacle_of(build) : cancelling(build);
}

/// Adds what is not stored: how far the builds have got, and what they wait for.
std::vector<BuildRecord> described(const MasterContext& context, std::vector<BuildRecord> builds) {
  for (BuildRecord& build : builds) {
    if (!add_progress(context, build)) {
      build = context.database.read(store::FindBuild{build.id}).value_or(build);
      add_progress(context, build);
    }
  }
  add_reasons(context, builds);
  std::ranges::for_each(builds, std::bind_front(add_stages, std::cref(context)));
  return builds;
}

}  // namespace

BuildRecord Farm::build(const std::string& job, std::optional<std::uint64_t> number) const {
  sight_.require_job(job);
  return described(context_, {context_.database.read(store::GetBuild{job, number})}).front();
}

std::vector<BuildRecord> Farm::builds(BuildQuery query) const {
  if (query.job) {
    sight_.require_job(*query.job);
  }
  query.teams = sight_.teams();
  return described(context_, context_.database.read(store::ListBuilds{std::move(query)}));
}

std::vector<const StageView*> Farm::stages(const BuildRecord& build,
                                           const std::string& name) const {
  std::vector<const StageView*> found;
  for (const Graph::Index index : context_.graph_of(build)->find(
           !build.has_stages && name == shown_stage_name("") ? "" : name)) {
    found.push_back(&build.stages.at(index));
  }
  return found;
}

BuildRecord Farm::submit(Submission submission) const {
  check_key(submission.idempotency_key);
  if (submission.definition) {
    if (submission.definition->name != submission.job) {
      throw Error(Error::Kind::invalid,
                  fmt::format("the definition is of job \"{}\", not of \"{}\"",
                              submission.definition->name, submission.job));
    }
    submission.definition->team = sight_.team_for(*submission.definition);
    submission.authors = sight_.teams();
    supplies().check_jars(*submission.definition);
  } else {
    sight_.require_job(submission.job);
  }
  LabelExpression::parse(submission.labels.value_or(""));
  add_revision(context_, submission);
  auto build = call<Result<BuildRecord>>(scheduler(context_), submission, change_patience).value();
  add_stages(context_, build);
  return build;
}

BuildRecord Farm::rerun(Rerun request) const {
  check_key(request.idempotency_key);
  const File history = hold_history(context_.settings.home);
  const BuildRecord earlier = build(request.build.job, request.build.number);
  if (request.stage) {
    stages(earlier, *request.stage);
  }
  supplies().check_jars(context_.graph_of(earlier)->job());
  std::ranges::copy_if(earlier.tools, std::back_inserter(request.tools),
                       [this](const ToolVersion& tool) { return supplies().has_all_of(tool); });
  auto again = call<Result<BuildRecord>>(scheduler(context_), request, change_patience).value();
  add_stages(context_, again);
  return again;
}

void Farm::cancel(const BuildName& build, const std::string& by) const {
  sight_.require_job(build.job);
  change(context_, CancelBuild{build, by});
}

std::size_t Farm::cancel_all(const std::string& job, const std::string& by) const {
  constexpr int most_batches = 1000;  // More than a full queue, in case it is filled meanwhile.
  sight_.require_job(job);
  std::size_t total = 0;
  for (int batch = 0; batch < most_batches; ++batch) {
    const std::size_t count =
        call<Result<std::size_t>>(scheduler(context_), CancelBuilds{job, by}, change_patience)
            .value();
    if (count == 0) {
      break;
    }
    total += count;
  }
  return total;
}

void Farm::pin(const BuildName& build, bool is_pinned) const {
  sight_.require_job(build.job);
  const File history = hold_history(context_.settings.home);
  commit(context_, store::PinBuild{build, is_pinned});
}

std::vector<Change> Farm::changes_since_success(const BuildRecord& build) const {
  return context_.database.read(store::ChangesSinceSuccess{build.name, build.ref()});
}

void Farm::answer(const BuildRecord& build, Approval approval) const {
  std::vector<Approval> answers;
  const auto named =
      approval.stage.empty() ? std::vector<const StageView*>() : stages(build, approval.stage);
  for (const StageView* stage : named) {
    if (!stage->question.empty()) {
      answers.push_back({stage->name, approval.is_given, approval.by, wall_clock()});
    }
  }
  if (answers.empty() && !named.empty()) {
    const StageView& stage = *named.front();
    throw Error(Error::Kind::conflict,
                fmt::format("stage {} of {} is not waiting for an approval; it is {}",
                            approval.stage, build.name.text(),
                            stage.state == StageState::waiting ? stage.why : name_of(stage.state)));
  }
  if (build.lacks_approval()) {  // Then that is what its stages ask about.
    if (!approval.is_given) {
      return cancel(build.name, approval.by);
    }
    answers = {{Approval::commit, true, approval.by, wall_clock()}};
  }
  if (answers.empty()) {
    throw Error(Error::Kind::invalid,
                fmt::format("the commit of {} needs no approval; name a stage", build.name.text()));
  }
  change(context_, AnswerStages{build.id, std::move(answers)});
}

}  // namespace drover
