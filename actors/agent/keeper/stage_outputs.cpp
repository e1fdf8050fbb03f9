#include "actors/agent/keeper/stage_outputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "actors/streams/logs/masker.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

constexpr std::size_t remark_limit = 10;

std::string read_masked(const fs::path& file, const Variables& secrets) {
  if (!fs::is_regular_file(file)) {
    return "";
  }
  const std::string bytes = File(file, O_RDONLY | O_NONBLOCK).read_at(0, limits::output_bytes + 1);
  std::string text = Masker(secrets).pass_whole(bytes);
  if (std::max(bytes.size(), text.size()) > limits::output_bytes) {
    throw Error(
        Error::Kind::too_large,
        fmt::format("$STAGE_OUTPUT is longer than the limit of {}; hand a file on as an artifact",
                    describe_size(limits::output_bytes)));
  }
  constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
  return text.erase(0, text.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

}  // namespace

Variables read_outputs(const fs::path& file, const Assignment& assignment,
                       const std::function<void(const std::string&)>& say) {
  Variables outputs;
  std::size_t remarks = 0;
  std::istringstream lines(read_masked(file, assignment.secrets));
  for (std::string line; std::getline(lines, line);) {
    line.resize(line.size() - (line.ends_with('\r') ? 1 : 0));
    if (line.find('\0') != std::string::npos || !wording::is_utf8(line)) {
      throw Error(
          Error::Kind::invalid,
          fmt::format("the line {} of $STAGE_OUTPUT is not UTF-8 text", wording::quote(line)));
    }
    const std::string name = line.substr(0, line.find('='));
    if (name != line && std::ranges::count(assignment.outputs, name) > 0) {
      outputs[name] = line.substr(name.size() + 1);
    } else if (!line.empty() && ++remarks <= remark_limit) {
      say(fmt::format("Passed over {} in $STAGE_OUTPUT, as it {}", wording::quote(name),
                      name == line ? "is not NAME=VALUE" : "is not among the stage's \"outputs\""));
    }
  }
  for (const std::string& name : assignment.outputs) {
    if (!outputs.contains(name) && ++remarks <= remark_limit) {
      say(fmt::format("No step has written the output {} to $STAGE_OUTPUT", name));
    }
  }
  return outputs;
}

}  // namespace drover
