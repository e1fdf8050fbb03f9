#include "tools/http/routes/stage_choice.hpp"

#include <fmt/format.h>

#include "config/wording.hpp"

namespace drover::http {

namespace {

std::vector<const StageView*> stages_in(const Farm& farm, const Request& request,
                                        const BuildRecord& build) {
  if (const auto name = lookup(request.query, "stage")) {
    return farm.stages(build, *name);
  }
  std::vector<const StageView*> all;
  for (const StageView& stage : build.stages) {
    all.push_back(&stage);
  }
  return all;
}

/// The one that the request names, or else the last. Null if there is none.
const AttemptRecord* attempt_in(const Request& request, const BuildRecord& build,
                                const StageView& stage) {
  const auto number = lookup(request.query, "attempt");
  const AttemptRecord* found = nullptr;
  for (const std::size_t index : stage.attempts) {
    if (!number || build.attempts[index].number == parse_number("attempt", *number)) {
      found = &build.attempts[index];
    }
  }
  if (number && found == nullptr) {
    throw Error(Error::Kind::not_found, fmt::format("stage {} of {} has no attempt {}", stage.name,
                                                    build.name.text(), *number));
  }
  return found;
}

}  // namespace

const AttemptRecord* logged_attempt_in(const Farm& farm, const Request& request,
                                       const BuildRecord& build) {
  if (!request.query.contains("stage") && !request.query.contains("attempt")) {
    return nullptr;
  }
  const auto stages = stages_in(farm, request, build);
  const StageView& stage = *stages.front();
  if (stages.size() > 1) {
    throw Error(Error::Kind::invalid,
                fmt::format("{} has {} such stages, each with its own log; name one, such as {}",
                            build.name.text(), stages.size(), wording::quote(stage.name)));
  }
  const AttemptRecord* attempt = attempt_in(request, build, stage);
  if (attempt != nullptr && attempt->position) {
    return attempt;
  }
  const bool is_over = stage.state == StageState::finished;
  throw Error(
      is_over ? Error::Kind::not_found : Error::Kind::conflict,
      fmt::format("stage {} of {} {}: {}", stage.name, build.name.text(),
                  is_over ? "never started, and has no log" : "has not started yet", stage.why));
}

std::vector<const AttemptRecord*> finished_attempts_in(const Farm& farm, const Request& request,
                                                       const BuildRecord& build) {
  std::vector<const AttemptRecord*> attempts;
  for (const StageView* stage : stages_in(farm, request, build)) {
    if (const AttemptRecord* attempt = attempt_in(request, build, *stage);
        attempt != nullptr && attempt->outcome && attempt->position) {
      attempts.push_back(attempt);
    }
  }
  return attempts;
}

}  // namespace drover::http
