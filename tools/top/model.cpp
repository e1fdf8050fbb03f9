#include "tools/top/model.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/units.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/remote.hpp"

namespace drover::top {
namespace {

using cli::cell;

constexpr bool number = true;
constexpr std::size_t state_column = 1;

Cell text_at(const Json& object, const char* key, Tone tone = Tone::plain) {
  return {cell(object.at(key)), tone};
}

/// Of something that ought to be zero.
Cell count_at(const Json& object, const char* key) {
  const auto count = object.at(key).get<double>();
  return {cell(object.at(key)), count > 0 ? Tone::warning : Tone::faint, count};
}

Cell duration_of(Duration duration) {
  return {describe_duration(duration), Tone::plain, static_cast<double>(duration.count())};
}

Cell time_since(const Json& time) {
  const auto age = cli::age_of(time);
  return age ? duration_of(*age) : Cell{};
}

Cell name_of_build(const Json& build) {
  return {cell(build.at("job")) + " " + cell(build.at("number")), Tone::strong};
}

Tone tone_of(const std::string& result) {
  return result == "success"                            ? Tone::good
         : result == "unstable"                         ? Tone::warning
         : result == "cancelled" || result == "skipped" ? Tone::faint
                                                        : Tone::bad;
}

Row agent_row(const Json& agent) {
  const std::string state = cell(agent.at("state"));
  const Tone tone = state == "online" ? Tone::good : state == "offline" ? Tone::bad : Tone::warning;
  return {cell(agent.at("name")),
          {text_at(agent, "name", Tone::strong),
           {state, tone},
           {cell(agent.at("busy")) + "/" + cell(agent.at("executors")), Tone::plain,
            agent.at("busy").get<double>()},
           text_at(agent, "labels"),
           text_at(agent, "why", Tone::warning)}};
}

Row build_row(const Json& build) {
  const Json& log = build.at("log");
  const Json& duration = build.at("duration_ms");
  return {
      cli::path_of(cli::name_in(build)),
      {name_of_build(build),
       state_of(build),
       text_at(build, "agent"),
       duration.is_null() ? time_since(build.at("started_at"))
                          : duration_of(Duration(duration.get<long>())),
       {cli::size_cell(log.at("bytes")), Tone::plain, log.at("bytes").get<double>()},
       text_at(log, "policy", Tone::faint),
       log.at("trouble").is_null() ? text_at(build, "why") : text_at(log, "trouble", Tone::bad)}};
}

Row queue_row(const Json& build) {
  return {cli::path_of(cli::name_in(build)),
          {name_of_build(build), time_since(build.at("queued_at")), text_at(build, "labels"),
           text_at(build, "why", Tone::warning)}};
}

Cell time_at(const Json& object, const char* key) {
  return object.at(key).is_null() ? Cell{} : duration_of(Duration(object.at(key).get<long>()));
}

Row stage_row(const Json& stage, std::size_t index) {
  const Json& tests = stage.at("tests");
  const bool asks = !stage.at("question").is_null();
  return {cell(stage.at("name")),
          {{cell(stage.at("name")), Tone::strong, -static_cast<double>(index)},
           state_of_stage(stage),
           text_at(stage, "agent"),
           time_at(stage, "duration_ms"),
           time_at(stage, "waited_ms"),
           tests.is_null() ? Cell{}
                           : Cell{cell(tests.at("failed")) + "/" + cell(tests.at("total")),
                                  tests.at("failed") == 0 ? Tone::plain : Tone::warning,
                                  tests.at("failed").get<double>()},
           text_at(stage, "why", asks ? Tone::question : Tone::plain)}};
}

Row actor_row(const Json& actor, std::optional<double> rate) {
  const double slowest = actor.at("slowest_handler_us").get<double>() / 1000;
  return {
      cell(actor.at("id")),
      {text_at(actor, "id", Tone::strong),
       rate ? Cell{fmt::format("{:.1f}", *rate), Tone::accent, *rate} : Cell{"-", Tone::faint},
       count_at(actor, "mailbox"),
       {describe_latency(slowest), Tone::plain, slowest},
       count_at(actor, "restarts"),
       actor.at("answered") == true ? text_at(actor, "doing")
                                    : Cell{"no answer " + cell(actor.at("doing")), Tone::bad, 1}}};
}

void extend(Series& series, std::optional<double> value) {
  series.push_back(value);
  if (series.size() > Model::series_limit) {
    series.pop_front();
  }
}

std::optional<double> ratio(double amount, double count) {
  return count > 0 && amount >= 0 ? std::optional(amount / count) : std::nullopt;
}

}  // namespace

Model::Model() {
  // clang-format off
  tables[agents_pane] = {"Agents", "No agent has joined.",
                         {{"NAME"}, {"STATE"}, {"BUSY", number}, {"LABELS"}, {"NOTE"}}, 0};
  tables[builds_pane] = {"Builds", "No build has started.",
                         {{"BUILD"}, {"STATE"}, {"AGENT"}, {"TIME", number}, {"LOG", number},
                          {"POLICY"}, {"NOTE"}}, 1};
  tables[queue_pane] = {"Queue", "No build waits.",
                        {{"BUILD"}, {"WAITED", number}, {"LABELS"}, {"WHY"}}, 1};
  tables[actors_pane] = {"Actors", "No actor has answered.",
                         {{"ACTOR"}, {"MSG/S", number}, {"MAILBOX", number}, {"SLOWEST", number},
                          {"RESTARTS", number}, {"DOING"}}, 1};
  stage_table = {"Stages", "",
                 {{"STAGE"}, {"STATE"}, {"AGENT"}, {"TIME", number}, {"WAITED", number},
                  {"FAILED", number}, {"NOTE"}}, 0};
  // clang-format on
}

void Model::take_farm(const Json& status, const Json& agents, const Json& builds,
                      Clock::time_point now) {
  summary = {cell(status.at("version")), cell(status.at("store_trouble")),
             status.at("queue_paused") == true, status.at("running").get<int>(),
             status.at("queued").get<int>()};
  for (const PaneIndex pane : {agents_pane, builds_pane, queue_pane}) {
    tables[pane].rows.clear();
  }
  for (const Json& agent : agents) {
    tables[agents_pane].rows.push_back(agent_row(agent));
    if (agent.at("state") == "offline") {
      ++summary.away;
    } else {
      ++summary.online;
      summary.executors += agent.at("executors").get<int>();
      summary.busy += agent.at("busy").get<int>();
    }
  }
  // A build that moved on between two requests is listed twice, and the later is right.
  std::map<std::uint64_t, const Json*> by_id;
  for (const Json& build : builds) {
    by_id[build.at("id").get<std::uint64_t>()] = &build;
  }
  auto known = std::exchange(progress_, {});
  for (const auto& [id, build] : by_id) {
    if (build->at("state") == "queued") {
      tables[queue_pane].rows.push_back(queue_row(*build));
    } else {
      Row& row = tables[builds_pane].rows.emplace_back(build_row(*build));
      if (auto progress = known.extract(row.key); progress && build->at("state") == "running") {
        progress.mapped().add_to(row);
        progress_.insert(std::move(progress));
      }
    }
  }
  heard_at = now;
}

std::vector<std::string> Model::due_pipelines(const Json& builds, std::size_t limit) const {
  std::vector<std::string> paths;
  for (const Json& build : builds) {
    if (build.at("state") == "running" && build.value("pipeline", false)) {
      paths.push_back(cli::path_of(cli::name_in(build)));
    }
  }
  std::ranges::stable_sort(paths, {}, [this](const std::string& path) {
    return progress_.contains(path) ? progress_.at(path).heard_at : Clock::time_point::min();
  });
  paths.resize(std::min(paths.size(), limit));
  return paths;
}

void Model::take_progress(const std::string& path, const Json& stages, Clock::time_point now) {
  Progress progress{.heard_at = now};
  int finished = 0;
  for (const Json& stage : stages) {
    const std::string name = cell(stage.at("name"));
    if (stage.at("state") == "finished") {
      ++finished;
    } else if (stage.at("state") == "running") {
      progress.running += (progress.running.empty() ? "" : ", ") + name;
    } else if (progress.question.empty() && !stage.at("question").is_null()) {
      progress.question = name + " asks: " + cell(stage.at("question"));
    }
  }
  progress.fraction = fmt::format("{}/{}", finished, stages.size());
  progress_[path] = std::move(progress);
}

void Model::Progress::add_to(Row& row) const {
  Cell& state = row.cells[state_column];
  Cell& note = row.cells.back();
  if (!question.empty()) {
    state = {"asking", Tone::question, state.rank + 1};
    note = note.tone == Tone::bad ? note : Cell{question, Tone::question};
  }
  state.text += " " + fraction;
  if (!running.empty()) {
    note.text += (note.text.empty() ? "running " : "; running ") + running;
  }
}

void Model::take_stages(const Json& stages) {
  stage_table.rows.clear();
  for (const Json& stage : stages) {
    stage_table.rows.push_back(stage_row(stage, stage_table.rows.size()));
  }
}

void Model::take_activity(const Json& activity) {
  const auto read = [&](const char* key) { return activity.at(key).get<double>(); };
  const Counters now{read("uptime_ms"), read("log_bytes"), read("syncs"),
                     read("sync_ms"),   read("commits"),   read("commit_ms")};
  const auto last = std::exchange(counters_, now);
  if (!last || last->uptime_ms > now.uptime_ms) {  // A new master counts from zero.
    return;
  }
  extend(log_rate,
         ratio(1000 * (now.log_bytes - last->log_bytes), now.uptime_ms - last->uptime_ms));
  extend(log_lag, read("log_lag_bytes"));
  extend(sync_ms, ratio(now.sync_ms - last->sync_ms, now.syncs - last->syncs));
  extend(commit_ms, ratio(now.commit_ms - last->commit_ms, now.commits - last->commits));
}

void Model::take_actors(const Json& actors, Clock::time_point now) {
  const std::chrono::duration<double> elapsed = now - std::exchange(actors_at_, now);
  const auto last = std::exchange(actors_, {});
  tables[actors_pane].rows.clear();
  for (const Json& actor : actors) {
    const std::string id = cell(actor.at("id"));
    // A silent actor has no count, and so no rate when it next answers.
    const double messages = actor.at("answered") == true ? actor.at("messages").get<double>() : NAN;
    const auto before = last.find(id);
    tables[actors_pane].rows.push_back(actor_row(
        actor, before == last.end() ? std::nullopt
                                    : ratio(messages - before->second.messages, elapsed.count())));
    actors_[id] = {messages, http::json_text(actor)};
  }
}

std::vector<std::pair<std::string, std::string>> Model::describe_actor(
    const std::string& id) const {
  std::vector<std::pair<std::string, std::string>> fields;
  if (const auto found = actors_.find(id); found != actors_.end()) {
    const Json actor = Json::parse(found->second.json);
    for (const char* key : {"kind", "node", "parent", "answered", "doing", "messages", "mailbox",
                            "slowest_handler_us", "restarts", "last_crash", "state"}) {
      for (const auto& [path, value] : cli::leaves_of(key, actor.at(key))) {
        if (!value.is_null()) {
          fields.emplace_back(path, cell(value));
        }
      }
    }
  }
  return fields;
}

Cell state_of(const Json& build) {
  // Ranked so that what runs comes first, and then the newest.
  const double rank = -1 / build.at("id").get<double>();
  if (build.at("result").is_null()) {
    return {cell(build.at("state")), Tone::accent, 1 + rank};
  }
  const std::string result = cell(build.at("result"));
  return {result, tone_of(result), rank};
}

Cell state_of_stage(const Json& stage) {
  if (!stage.at("question").is_null()) {
    return {"asking", Tone::question, 2};
  }
  if (stage.at("result").is_null()) {
    const bool runs = stage.at("state") == "running";
    return {cell(stage.at("state")), runs ? Tone::accent : Tone::plain, runs ? 1.0 : 0.0};
  }
  const std::string result = cell(stage.at("result"));
  return {result, tone_of(result), -1};
}

std::string describe_latency(double milliseconds) {
  return milliseconds < 100 ? fmt::format("{:.1f} ms", milliseconds)
                            : describe_duration(Duration(std::lround(milliseconds)));
}

}  // namespace drover::top
