// How large a job may be. docs/limits.md lists the same figures for users.
#pragma once

#include <cstddef>

#include "messages/ids.hpp"

namespace drover::limits {

constexpr std::size_t job_file_bytes = mebibyte;
constexpr std::size_t definition_bytes = 4 * mebibyte;
constexpr std::size_t document_depth = 16;
/// A value costs far more memory than the two bytes that can spell it.
constexpr std::size_t document_values = 250'000;

constexpr std::size_t name_length = 64;  ///< Of a job, an agent, a token or a label.
constexpr std::size_t label_expression_bytes = 4 * kibibyte;
constexpr std::size_t label_expression_depth = 32;

constexpr std::size_t stages = 1000;                  ///< Counting each of a matrix.
constexpr std::size_t defaults_bytes = 4 * mebibyte;  ///< A job's keys, times its written stages.
constexpr std::size_t matrix_axes = 16;
constexpr std::size_t title_bytes = 128;  ///< A step's name, a lock, or a value in a matrix.
constexpr std::size_t prose_bytes = 16 * kibibyte;  ///< A description, or an approval's question.
constexpr std::size_t condition_bytes = 4 * kibibyte;
constexpr std::size_t condition_depth = 32;
constexpr std::size_t outputs_of_a_stage = 256;
constexpr std::size_t output_bytes = 64 * kibibyte;
constexpr std::size_t choices = 1000;

constexpr std::size_t steps = 1000;  ///< In `steps`, and again in `finally`.

/// Linux's MAX_ARG_STRLEN, less the closing NUL: one argument, or one NAME=VALUE.
constexpr std::size_t exec_string_bytes = 128 * kibibyte - 1;
/// For each of `parameters`, `env`, `options` and `args`. Together they stay well below the 2 MiB
/// that exec takes under the usual stack limit.
constexpr std::size_t exec_list_bytes = 256 * kibibyte;
constexpr std::size_t exec_list_length = 4096;
constexpr std::size_t variable_name_length = 256;

constexpr std::size_t secret_bytes = 64 * kibibyte;
constexpr std::size_t secrets_of_a_job = 100;

constexpr std::size_t class_path_files = 10'000;  ///< And as many patterns, entries and links.
/// Leaves room below PATH_MAX for the folder in which an agent lays a class path out.
constexpr std::size_t path_bytes = 3 * kibibyte;
constexpr std::size_t file_name_bytes = 255;

constexpr std::size_t tools_of_a_job = 32;
constexpr std::size_t tool_entries = 100'000;  ///< Its files, folders and links.
constexpr std::size_t tool_listing_bytes = 32 * mebibyte;
constexpr std::size_t image_bytes = 512;
constexpr std::size_t services = 8;
constexpr std::size_t words_of_a_service = 100;
/// Of one token, agent, pool or mirror.
constexpr std::size_t teams = 100;
constexpr std::size_t mirrors_of_a_job = 16;
constexpr std::size_t mirror_path_bytes = 512;

constexpr std::size_t url_bytes = 2 * kibibyte;
constexpr std::size_t ref_globs = 100;
constexpr std::chrono::seconds shortest_poll{1};
constexpr std::size_t upstream_jobs = 100;
constexpr std::size_t notifications = 20;
constexpr std::size_t recipients = 50;  ///< In `email`, and again as authors.

constexpr int priority = 1000;  ///< On either side of zero.
constexpr std::uint32_t retries = 100;

/// Short enough to add to any clock, even in nanoseconds.
constexpr Duration duration = std::chrono::days(36'500);
/// Small enough for a file offset, and for an exact number in any JSON reader.
constexpr std::uint64_t size = std::uint64_t{1} << 53;

}  // namespace drover::limits
