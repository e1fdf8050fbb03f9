// The commands about the jobs that a master has.
#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>
#include <sstream>

#include "actors/platform/diagnostics.hpp"
#include "config/jobs/job_export.hpp"
#include "config/jobs/job_file.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/jobs/local_job.hpp"
#include "tools/commands/supplies/named_by_jobs.hpp"
#include "tools/console/words.hpp"

namespace drover::cli {
namespace {

int tell(const Arguments& arguments, const std::string& method, const std::string& path) {
  Remote(arguments).tell(method, path);
  return 0;
}

std::string job_path(const Arguments& arguments) { return path_of("jobs", arguments.at("JOB")); }

/// Oldest first, a sign for each build.
std::string recent_cell(const Json& history) {
  static const std::map<std::string, std::string> signs{
      {"success", "."}, {"unstable", "u"}, {"cancelled", "-"}, {"running", ">"}, {"queued", ">"}};
  std::string text;
  for (const Json& build : history.value("builds", Json::array())) {
    text.insert(
        0, http::lookup(signs, cell(build.at(build.at("result").is_null() ? "state" : "result")))
               .value_or("X"));
  }
  return text;
}

const Table::Row job_heading{"JOB",        "STATE", "STEPS",       "NEXT BUILD", "LABELS",
                             "PARAMETERS", "REF",   "LAST RESULT", "RECENT",     "TEAM"};

/// One for each of its refs.
void add_rows(Table& table, const Json& job) {
  Json histories = job.value("recent", Json::array());
  if (histories.empty()) {
    histories.push_back(Json::object());
  }
  for (const Json& history : histories) {
    table.add({cell(job.at("name")), job.at("enabled") == true ? "enabled" : "disabled",
               cell(job.at("steps")), cell(job.at("next_number")), cell(job.at("labels")),
               variables_cell(job.at("parameters")), cell(history.value("name", Json())),
               cell(history.value("result", Json())), recent_cell(history),
               cell(job.value("team", Json()))});
  }
}

/// A script has a row for each of its lines.
std::string table_of_defined_steps(const Work& job) {
  Table table({"STEP", "KIND", "RUNS"});
  for (std::size_t index = 0; index < job.step_count(); ++index) {
    const std::string step =
        fmt::format("{}{}{}", index + 1, index < job.steps.size() ? "" : " finally",
                    job.step(index).name.empty() ? "" : " " + job.step(index).name);
    if (const auto* java = std::get_if<JavaStep>(&job.step(index).action)) {
      table.add({step, "java",
                 fmt::format("{} {} (class path of {})", java->main,
                             console::join_words(java->arguments), java->class_path.files.size())});
      continue;
    }
    if (const auto* git = std::get_if<GitStep>(&job.step(index).action)) {
      table.add({step, "git", git->url + " " + git->ref});
      continue;
    }
    std::istringstream script(std::get<ShellStep>(job.step(index).action).script);
    bool is_first = true;
    for (std::string line; std::getline(script, line); is_first = false) {
      table.add({is_first ? step : "", is_first ? "sh" : "", line});
    }
  }
  return table.text();
}

std::string table_of_parameters(const Job& job) {
  Table table({"PARAMETER", "DEFAULT", "CHOICES", "DESCRIPTION"});
  bool says_more = false;
  for (const auto& [name, parameter] : job.parameters) {
    table.add({name, parameter.default_value, cell(parameter.choices), parameter.description});
    says_more = says_more || !parameter.choices.empty() || !parameter.description.empty();
  }
  return says_more ? "\n" + table.text() : "";
}

std::string as_written(const Json& value) {
  return value.is_string() ? cell(value) : http::json_text(value);
}

/// Those that aren't at their defaults, and that no other table shows.
std::string table_of_keys(const Job& job) {
  static const std::set<std::string> elsewhere{"name",       "description", "team",    "labels",
                                               "parameters", "source",      "cron",    "time_zone",
                                               "after",      "steps",       "finally", "stages"};
  const Json written = http::parse_json(export_job(job));
  Table table;
  for (const auto& [key, value] : written.items()) {
    if (!elsewhere.contains(key)) {
      table.add({key, as_written(value)});
    }
  }
  const std::string text = table.text();
  return text.empty() ? "" : "\n" + text;
}

/// Its keys as they would be written, and then its steps.
std::string describe_work(const Job& job, const Json& definition) {
  std::string text =
      table_of_keys(job) + (job.steps.empty() ? "" : "\n" + table_of_defined_steps(job));
  for (std::size_t index = 0; index < job.stages.size(); ++index) {
    Table keys({"stage", job.stages[index].name});
    for (const auto& [key, value] : definition.at("stages").at(index).items()) {
      if (key != "name" && key != "steps" && key != "finally") {
        keys.add({key, as_written(value)});
      }
    }
    text += "\n" + keys.text() + table_of_defined_steps(job.stages[index]);
  }
  return text;
}

/// Empty if the job has no source.
std::string table_of_repository(const Job& job, const Json& repository) {
  if (!job.source) {
    return "";
  }
  const Source& source = *job.source;
  const Json& webhook = repository.at("webhook");
  const Json& seen = repository.at("seen_at");
  Table table;
  for (const Table::Row& row : std::vector<Table::Row>{
           {"repository", source.url},
           {"branches", cell(source.branches)},
           {"tags", cell(source.tags)},
           {"pull requests", !source.pull_requests ? ""
                             : source.merge        ? "merged into their targets"
                                                   : "yes"},
           {"job file", source.file},
           {"last seen", seen.is_null() ? "not since the master started" : age_cell(seen)},
           {"trouble", cell(repository.at("trouble"))},
           {"not built", cell(repository.at("note"))},
           {"last webhook",
            webhook.is_null() ? "none since the master started"
                              : age_cell(webhook.at("at")) + ": " + cell(webhook.at("outcome"))}}) {
    if (!row.back().empty()) {
      table.add(row);
    }
  }
  return "\n" + table.text();
}

/// Empty if the job has none.
std::string table_of_triggers(const Triggers& triggers, const Json& next_time) {
  Table table;
  std::istringstream cron(triggers.cron);
  bool is_first = true;
  for (std::string line; std::getline(cron, line); is_first = false) {
    table.add({is_first ? "cron" : "", line});
  }
  if (!triggers.time_zone.empty()) {
    table.add({"time zone", triggers.time_zone});
  }
  if (!next_time.is_null()) {
    table.add({"next time", cell(next_time)});
  }
  std::vector<std::string> upstreams;
  for (const auto& [job, branches, inputs] : triggers.after) {
    upstreams.push_back(job + (branches.empty() ? "" : " on " + cell(branches)) +
                        (inputs ? " with its artifacts" : ""));
  }
  if (!upstreams.empty()) {
    table.add({"after", cell(upstreams)});
  }
  return triggers == Triggers{} ? "" : "\n" + table.text();
}

}  // namespace

int list_jobs(const Arguments& arguments) {
  const Json jobs = Remote(arguments).get("/jobs");
  if (arguments.has("--json")) {
    print_json(jobs);
    return 0;
  }
  Table table(job_heading);
  for (const Json& job : jobs) {
    add_rows(table, job);
  }
  print(table.text());
  return 0;
}

int add_jobs(const Arguments& arguments) {
  JobFiles files;  // All are read first, so that one wrong file changes nothing.
  for (const std::string& file : arguments.all("FILE")) {
    files.read(file);
  }
  Remote master(arguments);
  for (const LocalJob& local : files.jobs()) {
    local.upload_jars(master);
    const std::string changes = changes_on_master(master, local.job());
    master.tell("PUT", path_of("jobs", local.job().name), write_definition(local.job()));
    if (!changes.empty()) {
      say(changes);
    }
    say(fmt::format("the master has the job {}", local.job().name));
    warn_of_lacks(master, local.job());
  }
  return 0;
}

int show_job(const Arguments& arguments) {
  const Json job = Remote(arguments).get(job_path(arguments));
  if (arguments.has("--json")) {
    print_json(job);
    return 0;
  }
  Table table(job_heading);
  add_rows(table, job);
  const Job defined = parse_definition(http::json_text(job.at("definition")));
  print(table.text() +
        (defined.description.empty() ? "" : "\n" + printable(defined.description) + "\n") +
        table_of_parameters(defined) +
        table_of_repository(defined, job.value("repository", Json())) +
        table_of_triggers(defined.triggers, job.at("next_scheduled_at")) +
        describe_work(defined, job.at("definition")));
  return 0;
}

int disable_job(const Arguments& arguments) {
  return tell(arguments, "POST", job_path(arguments) + "/disable");
}

int enable_job(const Arguments& arguments) {
  return tell(arguments, "POST", job_path(arguments) + "/enable");
}

int remove_job(const Arguments& arguments) {
  return tell(arguments, "DELETE", job_path(arguments));
}

}  // namespace drover::cli
