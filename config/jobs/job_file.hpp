// Reads and writes job files. A wrong one is refused with its name, line, key and a suggestion.
#pragma once

#include <string>
#include <string_view>

#include "messages/job.hpp"

namespace drover {

/// Reads a file as people write it. Its java steps have patterns, and no class path yet.
/// `file_name` is for messages, and its stem names a job that doesn't name itself. Throws Error.
Job parse_job_file(std::string_view text, const std::string& file_name);

/// A job's definition is its file in one canonical spelling, with the class paths that the client
/// resolved. It is what the API takes, the store keeps and an agent runs.
/// Throws Error if it is too large, or holds text that is not UTF-8.
std::string write_definition(const Job& job);
/// Checks all that parse_job_file does but the schedule, and each class path too. Throws Error.
Job parse_definition(std::string_view text);

}  // namespace drover
