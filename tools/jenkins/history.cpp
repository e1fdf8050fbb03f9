#include "tools/jenkins/history.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "config/wording.hpp"
#include "tools/http/message.hpp"

namespace drover::jenkins {
namespace {

// Most callers want only the latest build or two.
constexpr std::size_t first_batch = 4;

BuildRecord by_permalink(const Farm& farm, const std::string& job, const std::string& name) {
  History history(farm, job);
  const auto& permalinks = History::permalinks();
  const auto permalink = std::ranges::find(permalinks, name, &History::Permalink::name);
  const BuildRecord* build = name == "firstBuild"            ? history.oldest()
                             : permalink != permalinks.end() ? history.latest(permalink->holds)
                                                             : nullptr;
  if (build == nullptr) {
    throw Error(Error::Kind::not_found,
                fmt::format("job {} has no build {}", wording::quote(job), wording::quote(name)));
  }
  return farm.build(job, build->name.number);
}

bool is_stable(const BuildRecord& build) { return result_name(build) == "SUCCESS"; }
bool is_unstable(const BuildRecord& build) { return result_name(build) == "UNSTABLE"; }

}  // namespace

const std::vector<History::Permalink>& History::permalinks() {
  using Build = const BuildRecord&;
  static const std::vector<Permalink> all{
      {"lastBuild", [](Build) { return true; }},
      {"lastCompletedBuild", is_completed},
      {"lastSuccessfulBuild", [](Build build) { return is_stable(build) || is_unstable(build); }},
      {"lastStableBuild", is_stable},
      {"lastUnstableBuild", is_unstable},
      {"lastFailedBuild", [](Build build) { return result_name(build) == "FAILURE"; }},
      // To Jenkins, an unstable build is both successful and unsuccessful.
      {"lastUnsuccessfulBuild",
       [](Build build) { return is_completed(build) && !is_stable(build); }}};
  return all;
}

History::History(const Farm& farm, const std::string& job)
    : running_{{farm, {.job = job, .state = BuildState::running, .limit = reach}}},
      finished_{{farm, {.job = job, .state = BuildState::finished, .limit = reach}, first_batch}} {}

BuildId History::Source::peek() {
  if (!first) {
    first = unread.next();
  }
  return first ? first->id : BuildId{};
}

const BuildRecord* History::at(std::size_t index) {
  while (index >= builds_.size()) {
    // In this order, a build that finishes meanwhile is in both, and not in neither.
    const BuildId running = running_.peek();
    const BuildId finished = finished_.peek();
    has_running_ = has_running_ || running != BuildId{};
    if (running == finished) {
      running_.first.reset();
    }
    auto build = std::exchange((running > finished ? running_ : finished_).first, std::nullopt);
    if (!build) {
      return nullptr;
    }
    if (has_begun(*build)) {
      builds_.push_back(outline_of(std::move(*build)));
    }
  }
  return &builds_[index];
}

const BuildRecord* History::latest(Condition holds) {
  std::size_t index = 0;
  // A deploy that fetches from lastSuccessfulBuild must not get a pull request's files.
  const auto counts = [&](const BuildRecord& build) {
    return holds(build) && (!build.revision || build.revision->is_trusted);
  };
  while (at(index) != nullptr && !counts(*at(index))) {
    ++index;
  }
  return at(index);
}

const BuildRecord* History::oldest() {
  at(reach);
  return builds_.empty() ? nullptr : &builds_.back();
}

std::size_t History::size() {
  at(reach);
  return builds_.size();
}

bool History::has_running() {
  at(0);
  return has_running_;
}

BuildRecord outline_of(BuildRecord build) {
  if (build.has_stages) {
    build.attempts = std::vector<AttemptRecord>();
    build.stages = std::vector<StageView>();
  }
  return http::outline_of(std::move(build));
}

BuildRecord whole(const Farm& farm, const BuildRecord& outline) {
  const auto found = result_of([&] { return farm.build(outline.name.job, outline.name.number); });
  const bool is_gone = !found && found.error().kind() == Error::Kind::not_found;
  return is_gone ? outline : found.value();
}

bool has_begun(const BuildRecord& build) {
  return build.started_at || build.is_asking() || !build.approvals.empty() ||
         (build.outcome && has_passed(build.outcome->result)) ||
         (build.revision && build.outcome && has_failed(build.outcome->result));
}

bool is_completed(const BuildRecord& build) {
  return build.state == BuildState::finished && has_begun(build);
}

std::string_view result_name(const BuildRecord& build) {
  if (build.state != BuildState::finished || !build.outcome) {
    return {};
  }
  return has_begun(build) ? result_name(build.outcome->result) : "NOT_BUILT";
}

std::string_view result_name(BuildResult result) {
  switch (result) {
    case BuildResult::success:
      return "SUCCESS";
    case BuildResult::unstable:
      return "UNSTABLE";
    case BuildResult::cancelled:
    case BuildResult::timeout:
      return "ABORTED";
    case BuildResult::failure:
    case BuildResult::lost:
      break;
  }
  return "FAILURE";
}

BuildRecord build_named(const Farm& farm, const std::string& job, const std::string& name) {
  if (name.find_first_not_of("0123456789") != std::string::npos) {
    return by_permalink(farm, job, name);
  }
  BuildRecord build = farm.build(job, http::parse_number("a build's number", name));
  if (build.state == BuildState::queued && !has_begun(build)) {
    throw Error(Error::Kind::not_found, fmt::format("{} has not started; it is queue item {}",
                                                    build.name.text(), to_number(build.id)));
  }
  return build;
}

BuildRecord queue_item(const Farm& farm, BuildId id) {
  const auto found = farm.builds({.before = BuildId{to_number(id) + 1}, .limit = 1});
  if (found.empty() || found.front().id != id) {
    throw Error(Error::Kind::not_found, fmt::format("there is no queue item {}", to_number(id)));
  }
  return found.front();
}

}  // namespace drover::jenkins
