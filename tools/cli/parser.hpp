// Matches words against the command table. CLI11 stays behind this header: it is slow to compile.
#pragma once

#include <string>
#include <vector>

#include "tools/cli/command.hpp"

namespace drover::cli {

/// A fault to report, or else help to print, or else a command to run.
struct Invocation {
  const Command* command = nullptr;
  Arguments arguments;
  std::string help;
  std::string fault;
};

Invocation parse_command_line(std::vector<std::string> words, const Arguments& inherited);

}  // namespace drover::cli
