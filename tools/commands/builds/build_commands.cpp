// The commands that show, list, cancel and pin builds.
#include <fmt/format.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/builds/build_summary.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

constexpr int ref_column = 3;

Json pinned_of(const std::string& path, const Arguments& arguments) {
  const Json all = Remote(arguments).get_pages(path + "limit=1000", SIZE_MAX);
  Json pinned = Json::array();
  std::copy_if(all.begin(), all.end(), std::back_inserter(pinned),
               [](const Json& build) { return build.value("pinned", false); });
  return pinned;
}

int tell_build(const Arguments& arguments, const std::string& verb) {
  const std::string path = build_path_in(arguments);
  Remote(arguments).tell("POST", path + verb);
  return 0;
}

/// The result, once there is one.
std::string standing_of(const Json& build) {
  return cell(build.at(build.at("result").is_null() ? "state" : "result"));
}

std::string describe_log(const Json& build) {
  const Json& log = build.at("log");
  const bool is_cut_short = build.at("state") == "finished" && log.at("complete") != true;
  return fmt::format("{}, {} durable, {}{}", size_cell(log.at("bytes")),
                     size_cell(log.at("durable_bytes")), cell(log.at("policy")),
                     is_cut_short ? ", incomplete" : "");
}

std::string describe_traffic(const Json& traffic) {
  return fmt::format("{} round trips, {} fetched", cell(traffic.at("round_trips")),
                     size_cell(traffic.at("bytes")));
}

/// Empty for a build that has no tools, and has fetched nothing.
std::string describe_supplies(const Json& build) {
  std::string text;
  for (const Json& tool : build.value("tools", Json::array())) {
    text += cell(tool.at("name")) + ", ";
  }
  const Json fetched = build.value("fetched", Json{{"bytes", 0}});
  return text.empty() && fetched.at("bytes") == 0 ? "" : text + describe_traffic(fetched);
}

std::string describe_tests(const Json& tests) {
  return tests.is_null() ? ""
                         : fmt::format("{} passed, {} failed, {} skipped", cell(tests.at("passed")),
                                       cell(tests.at("failed")), cell(tests.at("skipped")));
}

/// Empty for a build without a source, as is all that an older master has.
std::string of_source(const Json& build, const char* key) {
  const Json source = build.value("source", Json());
  return source.is_null() ? "" : cell(source.at(key));
}

std::string table_of_changes(const Json& build) {
  const Json changes = build.value("changes", Json::array());
  Table table({"COMMIT", "AUTHOR", "SUBJECT"});
  for (const Json& change : changes) {
    table.add({cell(change.at("commit")).substr(0, 10), cell(change.at("author")),
               cell(change.at("subject"))});
  }
  return changes.empty() ? "" : table.text();
}

std::string table_of_facts(const Json& build) {
  const std::vector<Table::Row> facts{{"build", name_in(build).text()},
                                      {"state", cell(build.at("state"))},
                                      {"result", cell(build.at("result"))},
                                      {"exit code", cell(build.at("exit_code"))},
                                      {"why", cell(build.at("why"))},
                                      {"ref", of_source(build, "name")},
                                      {"commit", of_source(build, "commit")},
                                      {"agent", cell(build.at("agent"))},
                                      {"labels", cell(build.at("labels"))},
                                      {"parameters", variables_cell(build.at("parameters"))},
                                      {"asked by", cell(build.at("cause"))},
                                      {"cancelled by", cell(build.value("cancelled_by", Json()))},
                                      {"pinned", build.value("pinned", false) ? "yes" : ""},
                                      {"queued", age_cell(build.at("queued_at"))},
                                      {"started", age_cell(build.at("started_at"))},
                                      {"took", duration_cell(build.at("duration_ms"))},
                                      {"tests", describe_tests(build.value("tests", Json()))},
                                      {"supplies", describe_supplies(build)},
                                      {"log", describe_log(build)},
                                      {"log trouble", cell(build.at("log").at("trouble"))}};
  Table table;
  for (const Table::Row& fact : facts) {
    if (!fact.back().empty()) {
      table.add(fact);
    }
  }
  return table.text();
}

std::string note_on_step(const Json& step) {
  if (const Json git = step.value("git", Json()); !git.is_null()) {
    return cell(git.at("commit")) + " " + cell(git.at("branch"));
  }
  if (const Json classes = step.value("classes", Json()); !classes.is_null()) {
    return describe_traffic(classes);
  }
  return "";
}

/// Of a pipeline, only those of the stages that have failed.
std::string table_of_steps(const Json& build) {
  Table table({"STEP", "EXIT CODE", "TOOK", "NOTE"});
  bool has_any = false;
  const auto add = [&](const std::string& stage, const Json& steps) {
    for (const Json& step : steps) {
      has_any = true;
      table.add({fmt::format("{}{}{}", stage, step.at("index").get<int>() + 1,
                             step.contains("name") ? " " + cell(step.at("name")) : ""),
                 cell(step.at("exit_code")), duration_cell(step.at("duration_ms")),
                 note_on_step(step)});
    }
  };
  add("", build.at("steps"));
  for (const Json& stage : build.value("pipeline", false) ? build.at("stages") : Json::array()) {
    if (stage.at("result") == "failure" || stage.at("result") == "timeout") {
      add(cell(stage.at("name")) + ", step ", stage.at("steps"));
    }
  }
  return has_any ? table.text() : "";
}

Table::Row build_row(const Json& build) {
  return {cell(build.at("job")),
          cell(build.at("number")),
          standing_of(build),
          cell(build.at("agent")),
          age_cell(build.at("queued_at")),
          duration_cell(build.at("duration_ms")),
          size_cell(build.at("log").at("bytes")),
          cell(build.at("why"))};
}

Table::Row build_row_with_ref(const Json& build) {
  Table::Row row = build_row(build);
  row.insert(row.begin() + ref_column, of_source(build, "name"));
  return row;
}

/// A row for the build, or for each stage of it that waits for an executor, a lock or a user.
std::vector<Table::Row> queue_rows(const Json& build) {
  std::vector<Table::Row> rows;
  const auto add = [&](const std::string& why) {
    rows.push_back(
        {cell(build.at("job")), cell(build.at("number")), age_cell(build.at("queued_at")), why});
  };
  const bool is_by_stage = build.value("pipeline", false) && !build.value("asks_for_commit", false);
  for (const Json& stage : is_by_stage ? build.at("stages") : Json::array()) {
    if (stage.at("state") == "queued" || !stage.at("question").is_null()) {
      add(fmt::format("stage {}: {}", cell(stage.at("name")), cell(stage.at("why"))));
    }
  }
  if (rows.empty() && build.at("state") == "queued") {
    add(cell(build.at("why")));
  }
  return rows;
}

}  // namespace

int show_build(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  Remote master(arguments);
  const Json build = master.get(path);
  if (arguments.has("--json")) {
    print_json(build);
  } else {
    std::vector parts{describe_failed_tests(master, build), table_of_facts(build),
                      describe_stages(build), table_of_steps(build), table_of_changes(build)};
    std::erase(parts, "");
    print(fmt::format("{}", fmt::join(parts, "\n")));
  }
  return 0;
}

int cancel_build(const Arguments& arguments) {
  if (arguments.has("N") == arguments.has("--all")) {
    throw UsageError("give the build's number N, or --all");
  }
  if (arguments.has("N")) {
    return tell_build(arguments, "/cancel");
  }
  const Json count = Remote(arguments)
                         .post(path_of("jobs", arguments.at("JOB")) + "/cancel", Json::object())
                         .at("cancelled");
  say("cancelled " + wording::count_of(count, "build"));
  return 0;
}

int pin_build(const Arguments& arguments) { return tell_build(arguments, "/pin"); }

int unpin_build(const Arguments& arguments) { return tell_build(arguments, "/unpin"); }

int list_builds(const Arguments& arguments) {
  const auto job = arguments.find("JOB");
  const auto state = arguments.find("--state");
  if (state && !from_name<BuildState>(*state)) {
    throw UsageError("--state must be queued, running or finished");
  }
  if (const auto result = arguments.find("--result"); result && !from_name<BuildResult>(*result)) {
    throw UsageError(
        fmt::format("--result must be one of {}", fmt::join(names(BuildResult{}), ", ")));
  }
  for (const std::string option : {"--ref", "--pinned"}) {
    if (arguments.has(option) && !job) {
      throw UsageError(option + " needs a JOB");
    }
  }
  std::string path = fmt::format("{}/builds?{}", job ? path_of("jobs", *job) : "",
                                 arguments.has("--json") ? "" : "stages=0&");
  for (const std::string key : {"state", "ref", "result", "agent"}) {
    if (const auto value = arguments.find("--" + key)) {
      path += key + "=" + percent_encode(*value) + "&";
    }
  }
  const Json builds =
      arguments.has("--pinned") ? pinned_of(path, arguments) : newest_of(path, arguments);
  Table::Row heading{"JOB", "N", "STATE", "AGENT", "QUEUED", "TOOK", "LOG", "WHY"};
  if (std::all_of(builds.begin(), builds.end(),
                  [](const Json& build) { return of_source(build, "name").empty(); })) {
    return print_listing(arguments, builds, heading, build_row);
  }
  heading.insert(heading.begin() + ref_column, "REF");
  return print_listing(arguments, builds, heading, build_row_with_ref);
}

int list_queue(const Arguments& arguments) {
  Remote master(arguments);
  Json builds = master.get_pages("/builds?state=queued&limit=1000", SIZE_MAX);
  for (Json& build : master.get_pages("/builds?state=running&limit=1000", SIZE_MAX)) {
    if (!queue_rows(build).empty()) {
      builds.push_back(std::move(build));
    }
  }
  std::reverse(builds.begin(), builds.end());
  if (arguments.has("--json")) {
    print_json(builds);
    return 0;
  }
  if (master.get("/status").at("queue_paused") == true) {
    say("the queue is paused; `drover queue resume` starts it again");
  }
  Table table({"JOB", "N", "QUEUED", "WHY"});
  for (const Json& build : builds) {
    for (Table::Row& row : queue_rows(build)) {
      table.add(std::move(row));
    }
  }
  print(table.text());
  return 0;
}

}  // namespace drover::cli
