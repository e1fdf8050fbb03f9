#include "tools/commands/builds/log_parts.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/shown_lines.hpp"

namespace drover::cli {
namespace {

constexpr std::uint64_t tail_bytes = 256 * kibibyte;
constexpr std::size_t line_bytes = 1000;

const Json& stage_named(const Json& build, const std::optional<std::string>& name) {
  const Json& stages = build.at("stages");
  for (const Json& stage : stages) {
    if (name ? stage.at("name") == *name : stages.size() == 1) {
      return stage;
    }
  }
  throw Error(Error::Kind::invalid,
              fmt::format("name one of the stages of {} with --stage, such as {}",
                          name_in(build).text(), wording::quote(cell(stages.at(0).at("name")))));
}

}  // namespace

LogPart part_of(const Json& stage, const Json& step) {
  LogPart part{fmt::format("&stage={}&attempt={}", percent_encode(cell(stage.at("name"))),
                           cell(stage.at("attempt")))};
  if (step.contains("log")) {
    part.from = step.at("log").at("from");
    part.to = step.at("log").at("to").get<ByteOffset>();
  } else {
    part.to = stage.at("attempts").back().at("log").at("bytes").get<ByteOffset>();
  }
  return part;
}

LogPart part_of_step(const Json& build, const std::optional<std::string>& stage,
                     const std::string& step) {
  const Json& chosen = stage_named(build, stage);
  for (const Json& record : chosen.at("steps")) {
    if (record.value("name", "") != step &&
        std::to_string(record.at("index").get<int>() + 1) != step) {
      continue;
    }
    if (!record.contains("log")) {
      throw Error(Error::Kind::conflict,
                  "an older drover ran that step, and didn't note where its lines are");
    }
    return part_of(chosen, record);
  }
  throw Error(Error::Kind::not_found,
              fmt::format("no step {} has ended there; `drover show` lists those that have",
                          wording::quote(step)));
}

std::vector<std::string> last_lines(Remote& master, const BuildName& build, const LogPart& part,
                                    std::size_t count) {
  const std::uint64_t to = to_number(part.to);
  const std::uint64_t from = std::max(to_number(part.from), to - std::min(to, tail_bytes));
  std::stringstream text;
  master.download(fmt::format("{}/log?from={}&to={}{}", path_of(build), from, to, part.query),
                  [&](std::string_view bytes) { text << bytes; });
  std::vector<std::string> lines;
  for (std::string line; std::getline(text, line);) {
    lines.push_back(as_shown(line));
  }
  lines.erase(lines.begin(),
              lines.end() - static_cast<std::ptrdiff_t>(std::min(count, lines.size())));
  return lines;
}

std::string as_shown(std::string_view line) {
  ShownLines tail;
  tail.append(boost::replace_all_copy(std::string(line), "\t", "    "));
  return printable(wording::cut_text(tail.lines().front(), line_bytes));
}

}  // namespace drover::cli
