// The keys that a job and a stage have in common.
#pragma once

#include "config/jobs/job_schema.hpp"

namespace drover {

enum class WorkOwner : std::uint8_t { job, stage };

shapes::Keys<Work> work_keys(JobForm form, WorkOwner owner);

/// Adds the secrets that its git steps name, and refuses one whose name is also a variable's.
/// Also refuses keys that don't go together.
void settle_work(const document::Field& field, const Job& job, Work& work);

}  // namespace drover
