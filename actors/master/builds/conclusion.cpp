#include "actors/master/builds/conclusion.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

constexpr std::size_t git_name_limit = 1024;

}  // namespace

void Conclusion::note_progress(const Report& report, const Work& work) {
  std::vector<StepRecord>& steps = ending_.steps;
  while (steps.size() < std::min(report.steps.size(), work.step_count())) {
    StepRecord& step = steps.emplace_back(report.steps[steps.size()]);
    step.commit = step.commit.substr(0, git_name_limit);
    step.branch = step.branch.substr(0, git_name_limit);
    step.name = step.index < work.step_count() ? work.step(step.index).name : "";
  }
  for (const auto& [key, commit] : report.commits) {
    if (ending_.commits.size() < work.steps_of_kind<GitStep>().size() &&
        key.size() + commit.size() <= 2 * git_name_limit) {
      ending_.commits.emplace(key, commit);
    }
  }
}

void Conclusion::note_end(const Report& report, const std::vector<std::string>& outputs) {
  ending_.outcome = report.outcome;
  ending_.fetched = report.fetched;
  std::size_t bytes = 0;
  for (const auto& entry : report.outputs) {
    bytes += entry.first.size() + entry.second.size();
    if (bytes <= limits::output_bytes && std::ranges::count(outputs, entry.first) > 0 &&
        result_of([&] { check_argument(entry.second); })) {
      ending_.outputs.insert(entry);
    }
  }
  for (const StreamKind kind : stream_kinds) {
    streams_[kind].awaited = streams_[kind].reported = report.sizes[kind];
  }
}

bool Conclusion::settle_for(const Sizes& sizes, const std::string& why) {
  bool has_changed = false;
  for (const StreamKind kind : stream_kinds) {
    if (ByteOffset& awaited = streams_[kind].awaited; sizes[kind] < awaited) {
      awaited =
          kind == StreamKind::log ? sizes[kind] : ByteOffset{};  // Only a log's part is of use.
      why_less_ = why;
      has_changed = true;
    }
  }
  return has_changed;
}

bool Conclusion::is_whole(StreamKind kind) const {
  return streams_[kind].reported != ByteOffset{} && !streams_[kind].is_short();
}

std::uint64_t Conclusion::kept_bytes(StreamKind kind) const {
  return is_whole(kind) && verdict_.faults[kind].empty() ? to_number(streams_[kind].stored.durable)
                                                         : 0;
}

Ending Conclusion::ending() const {
  Ending ending = ending_;
  ending.outcome = outcome();
  ending.log = log();
  ending.artifact_bytes = kept_bytes(StreamKind::artifacts);
  ending.artifact_digest = verdict_.artifact_digest;
  ending.report_bytes = kept_bytes(StreamKind::report);
  ending.tests = verdict_.tests;
  return ending;
}

Outcome Conclusion::outcome() const {
  const PerStream<std::string_view> losses{
      {"the log is incomplete", "the artifacts are missing", "the test report is missing"}};
  const PerStream<std::string_view> refusals{{"", "its artifacts were", "its test report was"}};
  const std::string_view own = name_of(ending_.outcome.result);
  for (const StreamKind kind : stream_kinds) {
    if (streams_[kind].is_short()) {
      return Outcome::lost(fmt::format(
          "{}, so {}; the steps had ended in {}",
          why_less_.empty() ? streams_[kind].stored.trouble : why_less_, losses[kind], own));
    }
    if (!verdict_.faults[kind].empty()) {
      return Outcome::fault(fmt::format("{} refused, as {}; the steps had ended in {}",
                                        refusals[kind], verdict_.faults[kind], own));
    }
  }
  return ending_.outcome;
}

}  // namespace drover
