#include "tools/commands/operands.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/join.hpp>
#include <iterator>
#include <nlohmann/json.hpp>
#include <sstream>

#include "config/wording.hpp"
#include "tools/cli/homes.hpp"
#include "tools/cli/output.hpp"

namespace drover::cli {

std::string build_path_in(const Arguments& arguments) {
  std::string job = arguments.at("JOB");
  if (job.find('#') != std::string::npos) {  // Copied from a message, which has JOB#N.
    std::ranges::replace(job, '#', ' ');
    throw UsageError(fmt::format("name the job and the number apart, as in `{}`", job));
  }
  const auto number = arguments.find("N") == "latest" ? std::nullopt : arguments.number("N", 1);
  return fmt::format("{}/builds/{}", path_of("jobs", job),
                     number ? std::to_string(*number) : "latest");
}

Variables parameters_in(const Arguments& arguments) {
  Variables parameters;
  for (const std::string& setting : arguments.all("--parameter")) {
    const std::size_t equals = setting.find('=');
    if (equals == std::string::npos || !wording::is_utf8(setting)) {
      throw UsageError("-p takes NAME=VALUE in UTF-8, not " + wording::quote(setting));
    }
    parameters[setting.substr(0, equals)] = setting.substr(equals + 1);
  }
  return parameters;
}

std::string stage_query_in(const Arguments& arguments) {
  const auto stage = arguments.find("--stage");
  return stage ? "&stage=" + percent_encode(*stage) : "";
}

fs::path master_home_in(const Arguments& arguments) {
  const auto named =
      arguments.has("--home") ? arguments.find("--home") : environment_variable("DROVER_HOME");
  const std::optional<fs::path> home = named ? fs::path(*named) : default_home("master");
  if (!home) {
    throw UsageError("$HOME is not set, so name a folder with --home");
  }
  return *home;
}

std::vector<std::string> split_labels(std::string list) {
  std::ranges::replace(list, ',', ' ');
  std::istringstream words(list);
  return {std::istream_iterator<std::string>(words), {}};
}

Json newest_of(const std::string& path, const Arguments& arguments) {
  constexpr std::size_t screenful = 50;
  constexpr std::size_t longest_page = 1000;
  const bool is_screenful = !arguments.has("--limit") && !arguments.has("--json");
  // One more than is shown tells whether any are left out.
  const std::size_t limit =
      is_screenful ? screenful + 1 : arguments.number("--limit", 1).value_or(SIZE_MAX);
  Json list = Remote(arguments).get_pages(
      fmt::format("{}limit={}", path, std::min(limit, longest_page)), limit);
  if (is_screenful && list.size() > screenful) {
    list.erase(screenful);
    say(fmt::format("these are the newest {}; --limit shows more", screenful));
  }
  return list;
}

std::vector<std::string> words_in(const Arguments& arguments, const std::string& option) {
  return split_labels(boost::join(arguments.all(option), ","));
}

Json teams_in(const Arguments& arguments) {
  return arguments.has("--teams") ? Json(words_in(arguments, "--teams")) : Json();
}

}  // namespace drover::cli
