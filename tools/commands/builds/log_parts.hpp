// A step's part of a log, and lines of logs for a terminal.
#pragma once

#include "tools/cli/remote.hpp"

namespace drover::cli {

struct LogPart {
  std::string query;  ///< As "&stage=test&attempt=2".
  ByteOffset from{};
  ByteOffset to{};
};

/// Of the stage's last attempt. It is the whole log if the step doesn't say where it lies.
LogPart part_of(const Json& stage, const Json& step);

/// By its number or its name, among the steps that have ended. Throws Error if there is none.
LogPart part_of_step(const Json& build, const std::optional<std::string>& stage,
                     const std::string& step);

std::vector<std::string> last_lines(Remote& master, const BuildName& build, const LogPart& part,
                                    std::size_t count);

/// What a terminal would have left of a line, without colours or any other control.
std::string as_shown(std::string_view line);

}  // namespace drover::cli
