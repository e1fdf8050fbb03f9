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
  awaited_log_ = log_size_ = report.log_size;
  awaited_archive_ = archive_size_ = report.artifacts_size;
}

bool Conclusion::settle_for(ByteOffset log_size, ByteOffset archive_size, const std::string& why) {
  if (log_size >= awaited_log_ && archive_size >= awaited_archive_) {
    return false;
  }
  awaited_log_ = std::min(awaited_log_, log_size);
  awaited_archive_ = {};  // A part of it is of no use.
  why_less_ = why;
  return true;
}

bool Conclusion::has_whole_archive() const {
  return archive_ && archive_size_ != ByteOffset{} && archive_->durable >= archive_size_;
}

Ending Conclusion::ending() const {
  Ending ending{.outcome = outcome_, .steps = steps_, .log = log_, .fetched = fetched_};
  if (has_whole_archive() && archive_fault_.empty()) {
    ending.artifact_bytes = to_number(archive_->durable);
  }
  if (log_.durable < log_size_) {
    ending.outcome = loss("the log is incomplete", log_);
  } else if (archive_ && archive_->durable < archive_size_) {
    ending.outcome = loss("the artifacts are missing", *archive_);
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
