#include "messages/build.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace drover {

std::string AttemptName::text() const {
  return build().text() + (stage.empty() ? "" : "/" + stage) +
         (attempt == 1 ? "" : "/" + std::to_string(attempt));
}

std::string AttemptName::stem() const {
  return position == 0 ? std::to_string(number) : fmt::format("{}-{}", number, position);
}

std::string opening_line(const AttemptName& attempt) {
  return fmt::format("[drover] Build {} of {}{}{}\n", attempt.number, attempt.job,
                     attempt.stage.empty() ? "" : ", stage " + attempt.stage,
                     attempt.attempt == 1 ? "" : fmt::format(", attempt {}", attempt.attempt));
}

void AttemptRecord::finish(const BuildName& build, Outcome end) {
  state = BuildState::finished;
  outcome = std::move(end);
  finished_at = std::max(wall_clock(), started_at.value_or(Timestamp()));
  if (position) {
    log.readable = log.durable =
        std::max(log.durable, ByteOffset{opening_line(name_in(build)).size()});
  }
}

std::string Cause::text() const {
  switch (kind) {
    case Kind::user:
      break;
    case Kind::schedule:
      return "cron schedule";
    case Kind::upstream:
      return "after " + build.text();
    case Kind::retry:
      return "retry of lost build " + std::to_string(build.number);
    case Kind::restore:
      return "repeat of build " + std::to_string(build.number) + " after a restore";
    case Kind::push:
      return "a push";
    case Kind::rerun:
      return fmt::format("{}, as a retry of build {}", user, build.number);
  }
  return user;
}

bool BuildRecord::is_asking() const {
  return std::ranges::any_of(stages,
                             [](const StageView& stage) { return !stage.question.empty(); });
}

bool BuildRecord::lacks_approval() const {
  return is_from_fork() && revision->fault.empty() &&
         std::ranges::count(approvals, Approval::commit, &Approval::stage) == 0;
}

Variables BuildRecord::cause_variables() const {
  Variables variables = revision ? revision->variables() : Variables();
  if (upstream) {
    variables.insert({{"UPSTREAM_JOB", upstream->build.name.job},
                      {"UPSTREAM_BUILD", std::to_string(upstream->build.name.number)},
                      {"UPSTREAM_COMMIT", upstream->commit}});
  }
  return variables;
}

std::vector<const AttemptRecord*> BuildRecord::logged_attempts() const {
  std::vector<const AttemptRecord*> logged;
  for (const AttemptRecord& attempt : attempts) {
    if (attempt.position && !attempt.reused_from) {
      logged.push_back(&attempt);
    }
  }
  std::ranges::sort(logged, {}, &AttemptRecord::position);
  return logged;
}

LogStatus BuildRecord::log() const {
  LogStatus whole{.policy = attempts.empty() ? LogPolicy::batched : attempts.front().log.policy};
  for (const AttemptRecord* attempt : logged_attempts()) {
    whole = {attempt->log.policy, whole.readable + to_number(attempt->log.readable),
             whole.durable + to_number(attempt->log.durable), attempt->log.trouble};
    if (attempt->state != BuildState::finished) {
      break;
    }
  }
  return whole;
}

std::vector<const AttemptRecord*> BuildRecord::latest_attempts() const {
  std::vector<const AttemptRecord*> latest;
  for (const StageView& stage : stages) {
    if (!stage.attempts.empty()) {
      latest.push_back(&attempts.at(stage.attempts.back()));
    }
  }
  return latest;
}

TestCounts BuildRecord::tests() const { return tests_of(latest_attempts()); }

TestCounts tests_of(const std::vector<const AttemptRecord*>& attempts) {
  TestCounts counts;
  for (const AttemptRecord* attempt : attempts) {
    counts += attempt->tests;
  }
  return counts;
}

std::string BuildRecord::agent() const {
  std::string only;
  for (const AttemptRecord* attempt : logged_attempts()) {
    if (!only.empty() && !attempt->agent.empty() && attempt->agent != only) {
      return "";
    }
    only = only.empty() ? attempt->agent : only;
  }
  return only;
}

}  // namespace drover
