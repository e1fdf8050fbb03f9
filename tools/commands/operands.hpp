// The arguments that several commands take, read in one way. Each function throws UsageError.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/remote.hpp"

namespace drover::cli {

/// The API's path for JOB and N, or for the job's latest build if there is no N.
std::string build_path_in(const Arguments& arguments);

/// Each -p NAME=VALUE.
Variables parameters_in(const Arguments& arguments);
/// "&stage=NAME", or nothing without --stage.
std::string stage_query_in(const Arguments& arguments);

/// For a command that works on a master's files: --home, $DROVER_HOME, or the default home.
fs::path master_home_in(const Arguments& arguments);

/// The labels in a list, between commas or blanks.
std::vector<std::string> split_labels(std::string list);

/// The newest elements of a list that comes in pages: as many as --limit says, or else all for
/// JSON and a screenful for a table. Says so if that leaves some out. `path` ends in ? or &.
Json newest_of(const std::string& path, const Arguments& arguments);

/// Of an option that may be repeated, and may have commas.
std::vector<std::string> words_in(const Arguments& arguments, const std::string& option);
/// The list in --teams, or null without that option.
Json teams_in(const Arguments& arguments);

}  // namespace drover::cli
