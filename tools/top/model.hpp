// What top knows of the farm: the master's answers as tables, and its counters as rates.
#pragma once

#include <array>
#include <chrono>
#include <cmath>
#include <map>
#include <optional>

#include "tools/cli/shown_lines.hpp"
#include "tools/http/json.hpp"
#include "tools/top/line.hpp"

namespace drover::top {

using http::Json;
using Clock = std::chrono::steady_clock;

struct Cell {
  std::string text;
  Tone tone = Tone::plain;
  double rank = 0;  ///< Cells sort by this, highest first, and then by their text.
};

struct Row {
  std::string
      key;  ///< An agent's name, a build's path in the API, an actor's id or a stage's name.
  std::vector<Cell> cells;
};

struct Column {
  std::string_view name;
  bool is_number = false;
};

struct Table {
  std::string title;
  std::string_view when_empty;
  std::vector<Column> columns;
  std::size_t usual_order = 0;
  std::vector<Row> rows;
};

enum PaneIndex : std::uint8_t { agents_pane, builds_pane, queue_pane, actors_pane, pane_count };

/// A value for each poll, oldest first. There is none for a poll in which nothing was measured.
using Series = std::deque<std::optional<double>>;

struct Summary {
  std::string version;
  std::string store_trouble;
  bool is_paused = false;
  int running = 0;
  int queued = 0;
  int online = 0;
  int away = 0;
  int executors = 0;
  int busy = 0;
};

struct OpenLog {
  std::string path;
  std::string title;
  std::string stage;  ///< Empty for the whole build's.
  int attempt = 0;    ///< That stage's latest with a log.
  Cell state;         ///< Or why the log can't be read.
  cli::ShownLines tail;
  std::uint64_t offset = 0;
};

struct OpenStages {
  std::string path;
  std::string title;
  std::string trouble;  ///< Why they can't be read.
};

class Model {
 public:
  static constexpr std::size_t series_limit = 240;

  Model();

  void take_farm(const Json& status, const Json& agents, const Json& builds, Clock::time_point now);
  /// Of these builds, the running pipelines whose progress is the oldest, `limit` at most.
  std::vector<std::string> due_pipelines(const Json& builds, std::size_t limit) const;
  /// It shows from the next take_farm() on.
  void take_progress(const std::string& path, const Json& stages, Clock::time_point now);
  /// Those of the build that is open.
  void take_stages(const Json& stages);
  void take_activity(const Json& activity);
  void take_actors(const Json& actors, Clock::time_point now);

  /// Names and values, or nothing if the actor has gone.
  std::vector<std::pair<std::string, std::string>> describe_actor(const std::string& id) const;
  Duration uptime() const { return Duration(counters_ ? std::lround(counters_->uptime_ms) : 0); }

  std::string url;
  Summary summary;
  std::array<Table, pane_count> tables;
  Series log_rate;  ///< Bytes a second.
  Series log_lag;   ///< Bytes.
  Series sync_ms;
  Series commit_ms;
  std::optional<OpenLog> log;
  std::optional<OpenStages> open_stages;
  Table stage_table;

  std::optional<Clock::time_point> heard_at;
  std::string farm_trouble;    ///< Why the last poll failed.
  std::string actors_trouble;  ///< The same for actors, which are polled apart.

 private:
  struct Counters {
    double uptime_ms, log_bytes, syncs, sync_ms, commits, commit_ms;
  };
  struct Actor {
    double messages = 0;
    std::string json;
  };

  struct Progress {
    std::string fraction;
    std::string running;  ///< The names of those stages.
    std::string question;
    Clock::time_point heard_at;

    void add_to(Row& row) const;
  };

  std::map<std::string, Progress> progress_;  ///< Of the pipelines that run, by their paths.
  std::optional<Counters> counters_;
  std::map<std::string, Actor> actors_;
  Clock::time_point actors_at_;
};

/// "running", or its result.
Cell state_of(const Json& build);
Cell state_of_stage(const Json& stage);
std::string describe_latency(double milliseconds);

}  // namespace drover::top
