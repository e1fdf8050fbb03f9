#include "actors/master/builds/conclusion.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace drover {

constexpr std::size_t git_name_limit = 1024;

void Conclusion::note_steps(const std::vector<StepRecord>& steps, std::size_t step_count) {
  while (steps_.size() < std::min(steps.size(), step_count)) {
    StepRecord& step = steps_.emplace_back(steps[steps_.size()]);
    step.commit = step.commit.substr(0, git_name_limit);
    step.branch = step.branch.substr(0, git_name_limit);
  }
}

void Conclusion::note_end(const Report& report) {
  outcome_ = report.outcome;
  fetched_ = report.fetched;
  auto& [log, archive] = streams_.items;
  log.awaited = log.reported = report.log_size;
  archive.awaited = archive.reported = report.artifacts_size;
}

bool Conclusion::settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why) {
  auto& [log, archive] = streams_.items;
  if (log_size >= log.awaited && archive_size >= archive.awaited) {
    return false;
  }
  log.awaited = std::min(log.awaited, log_size);
  archive.awaited = {};  // A part of it is of no use.
  why_less_ = why;
  return true;
}

bool Conclusion::has_whole_archive() const {
  const Stream& archive = streams_[StreamKind::artifacts];
  return archive.reported != ByteOffset{} && !archive.is_short();
}

Ending Conclusion::ending() const {
  const auto& [log, archive] = streams_.items;
  Ending ending{.outcome = outcome_, .steps = steps_, .log = log.stored, .fetched = fetched_};
  if (has_whole_archive() && archive_fault_.empty()) {
    ending.artifact_bytes = to_number(archive.stored.durable);
  }
  if (log.is_short()) {
    ending.outcome = loss("the log is incomplete", log.stored);
  } else if (archive.is_short()) {
    ending.outcome = loss("the artifacts are missing", archive.stored);
  } else if (!archive_fault_.empty()) {
    ending.outcome =
        Outcome::fault(fmt::format("its artifacts were refused, as {}; the steps had ended in {}",
                                   archive_fault_, name_of(outcome_.result)));
  }
  return ending;
}

Outcome Conclusion::loss(std::string_view what, const LogStatus& stored) const {
  return Outcome::lost(fmt::format("{}, so {}; the steps had ended in {}",
                                   why_less_.empty() ? stored.trouble : why_less_, what,
                                   name_of(outcome_.result)));
}

}  // namespace drover
