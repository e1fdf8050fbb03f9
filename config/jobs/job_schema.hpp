// The keys of a job and what each may hold, whatever the syntax of its file.
#pragma once

#include "config/documents/shapes.hpp"
#include "messages/job.hpp"

namespace drover {

/// A definition is a job file with a `format`, a `name`, and `resolved` in each java step.
enum class JobForm : std::uint8_t { file, definition };

/// The job's name stays empty if a file gives none. Throws Error.
Job read_job(const document::Field& root, JobForm form);

// The two halves of that, for reading a file over another job.
const shapes::Keys<Job>& job_keys(JobForm form);
void settle_job(const document::Field& root, Job& job);

/// As a definition, but for its `format`.
nlohmann::json write_job(const Job& job);

/// The JSON Schema of job files, for editors.
std::string job_file_schema();

/// The values in a job file, which may not be empty.
document::Value parse_job_document(std::string_view text, const document::Source& source);

}  // namespace drover
