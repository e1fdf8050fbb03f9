// `drover why` and `drover grep`: from a failure to its cause.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/platform/diagnostics.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"
#include "tools/commands/builds/build_summary.hpp"
#include "tools/commands/builds/log_parts.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

constexpr std::size_t shown_stages = 3;
constexpr std::size_t shown_changes = 20;
constexpr std::uint64_t usual_lines = 20;
constexpr std::uint64_t usual_builds = 20;
constexpr std::uint64_t usual_matches = 200;
constexpr std::uint64_t searched_bytes = gibibyte;

/// Those that explain the result come before those that were allowed to fail.
std::vector<Json> stages_at_fault(const Json& build) {
  std::vector<Json> found;
  for (const Json& stage : build.at("stages")) {
    const Json& result = stage.at("result");
    if (result == "failure" || result == "timeout" || result == "lost" || result == "unstable") {
      found.push_back(stage);
    }
  }
  std::ranges::stable_partition(found, [](const Json& stage) {
    return stage.at("allow_failure") != true && stage.at("result") != "unstable";
  });
  return found;
}

Json fault_in(Remote& master, const Json& build, const Json& stage, std::uint64_t lines) {
  const Json& steps = stage.at("steps");
  const auto step = std::find_if(steps.begin(), steps.end(),
                                 [](const Json& one) { return one.at("exit_code") != 0; });
  const bool has_step = step != steps.end();
  const bool has_log =
      !stage.at("attempts").empty() && !stage.at("attempts").back().at("log").is_null();
  return {{"stage", stage.at("name")},
          {"why", stage.at("why")},
          {"agent", stage.at("agent")},
          {"step", has_step ? Json(step->at("index").get<int>() + 1) : Json()},
          {"step_name", has_step ? step->value("name", Json()) : Json()},
          {"lines", has_log && stage.at("result") != "unstable"
                        ? last_lines(master, name_in(build),
                                     part_of(stage, has_step ? *step : Json::object()), lines)
                        : std::vector<std::string>()}};
}

std::string describe_fault(const Json& fault, bool names_stage) {
  std::vector<std::string> place;
  if (names_stage) {
    place.push_back("stage " + cell(fault.at("stage")));
  }
  if (!fault.at("step").is_null()) {
    place.push_back(
        "step " + cell(fault.at("step")) +
        (fault.at("step_name").is_null() ? "" : " \"" + cell(fault.at("step_name")) + "\""));
  }
  std::string text =
      printable(fmt::format("The last lines of {}, on {}:",
                            place.empty() ? "the log" : fmt::format("{}", fmt::join(place, ", ")),
                            cell(fault.at("agent")))) +
      "\n";
  for (const Json& line : fault.at("lines")) {
    text += "  " + cell(line) + "\n";
  }
  return fault.at("lines").empty() ? "" : text;
}

std::string describe_changes(const Json& changes) {
  Table table;
  for (std::size_t index = 0; index < std::min(changes.size(), shown_changes); ++index) {
    const Json& change = changes[index];
    table.add({"  " + cell(change.at("commit")).substr(0, 10), cell(change.at("author")),
               cell(change.at("subject"))});
  }
  return changes.empty() ? ""
                         : "Commits since the last success:\n" + table.text() +
                               (changes.size() > shown_changes
                                    ? fmt::format("  and {} more\n", changes.size() - shown_changes)
                                    : "");
}

/// Newest first. Queued builds have no log yet.
std::vector<Json> latest_started(Remote& master, const std::optional<std::string>& job,
                                 std::uint64_t count) {
  std::map<std::uint64_t, Json, std::greater<>> by_id;
  for (const char* state : {"running", "finished"}) {
    for (Json& build : master.get_pages(fmt::format("{}/builds?stages=0&state={}&limit={}",
                                                    job ? path_of("jobs", *job) : "", state, count),
                                        count)) {
      const std::uint64_t id = build.at("id");
      by_id[id] = std::move(build);
    }
  }
  std::vector<Json> builds;
  for (auto entry = by_id.begin(); entry != by_id.end() && builds.size() < count; ++entry) {
    builds.push_back(std::move(entry->second));
  }
  return builds;
}

/// Adds to `found`, up to the limit.
void search_build(Remote& master, const Json& build, const std::string& query, std::uint64_t limit,
                  Json& found) {
  const BuildName name = name_in(build);
  for (Json from = 0; !from.is_null() && found.size() < limit;) {
    if (from >= searched_bytes) {
      return say(fmt::format("only the first GiB of {} was searched", name.text()));
    }
    const Json page =
        master.get(fmt::format("{}/search?{}&from={}&limit={}", path_of(name), query, cell(from),
                               std::min<std::uint64_t>(limit - found.size(), 1000)));
    for (const Json& match : page.at("matches")) {
      found.push_back({{"job", name.job},
                       {"number", name.number},
                       {"offset", match.at("offset")},
                       {"text", match.at("text")}});
    }
    from = page.at("next");
  }
}

}  // namespace

int explain_build(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  const std::uint64_t lines = arguments.number("--lines", 1, 1000).value_or(usual_lines);
  Remote master(arguments);
  const Json build = master.get(path);
  const BuildName name = name_in(build);
  Json faults = Json::array();
  const std::vector<Json> stages = stages_at_fault(build);
  for (std::size_t index = 0; index < std::min(stages.size(), shown_stages); ++index) {
    faults.push_back(fault_in(master, build, stages[index], lines));
  }
  const Json changes =
      build.at("result") == "success" ? Json::array() : master.get(path_of(name) + "/changes");
  if (arguments.has("--json")) {
    print_json(
        {{"job", name.job},
         {"number", name.number},
         {"result", build.at("result")},
         {"why", build.at("why")},
         {"faults", faults},
         {"failed_tests", master.get(path_of(name) + "/tests?failed=1&limit=100").at("cases")},
         {"changes", changes}});
    return 0;
  }
  const auto result = from_name<BuildResult>(cell(build.at("result")));
  std::vector parts{printable(fmt::format(
                        "{} {}{}{}", name.text(),
                        result ? std::string(verb_for(*result)) : "is " + cell(build.at("state")),
                        build.at("why").is_null() ? "" : ": ", cell(build.at("why")))) +
                        "\n",
                    describe_failed_tests(master, build)};
  for (const Json& fault : faults) {
    parts.push_back(describe_fault(fault, build.at("pipeline")));
  }
  if (stages.size() > shown_stages) {
    parts.push_back(fmt::format("{} more stages didn't pass; `drover show {} {}` lists them\n",
                                stages.size() - shown_stages, name.job, name.number));
  }
  parts.push_back(describe_changes(changes));
  std::erase(parts, "");
  print(fmt::format("{}", fmt::join(parts, "\n")));
  return 0;
}

int search_logs(const Arguments& arguments) {
  const auto job = arguments.find("JOB");
  const std::uint64_t count = arguments.number("--builds", 1, 1000).value_or(usual_builds);
  const std::uint64_t limit = arguments.number("--limit", 1, 100'000).value_or(usual_matches);
  const std::string query = fmt::format("pattern={}&literal={:d}&ignore_case={:d}",
                                        percent_encode(arguments.at("PATTERN")),
                                        arguments.has("--fixed"), arguments.has("--ignore-case"));
  Remote master(arguments);
  Json found = Json::array();
  for (const Json& build : latest_started(master, job, count)) {
    const std::size_t earlier = found.size();
    const auto searched = result_of([&] { search_build(master, build, query, limit, found); });
    if (!searched && searched.error().kind() == Error::Kind::invalid) {
      throw Error(searched.error());
    }
    if (!searched) {
      say(fmt::format("{} wasn't searched: {}", name_in(build).text(), searched.error().what()));
    }
    for (std::size_t index = earlier; index < found.size() && !arguments.has("--json"); ++index) {
      print(
          fmt::format("{}: {}\n", name_in(build).text(), as_shown(cell(found[index].at("text")))));
    }
  }
  if (arguments.has("--json")) {
    print_json(found);
  }
  if (found.size() >= limit) {
    say(fmt::format("these are the first {}; --limit shows more", limit));
  } else if (found.empty()) {
    say(fmt::format("no line matches in the latest {}; --builds searches more",
                    wording::count_of(count, "build")));
  }
  return found.empty() ? exit_failed : 0;
}

}  // namespace drover::cli
