#include "tools/top/feeds.hpp"

#include <fmt/core.h>

#include <csignal>
#include <nlohmann/json.hpp>
#include <thread>

namespace drover::top {
namespace {

using namespace std::chrono_literals;

/// A log that is further ahead than this is joined near its end.
constexpr std::uint64_t log_window = 256 * kibibyte;
/// A list with every build's stages could be huge, so pipelines take turns.
constexpr std::size_t pipelines_per_poll = 10;

void poll_progress(cli::Remote& master, Shared& shared, const Json& builds) {
  std::unique_lock lock(shared.mutex);
  for (const std::string& path : shared.model.due_pipelines(builds, pipelines_per_poll)) {
    lock.unlock();
    const auto stages = result_of([&] { return master.get(path + "/stages"); });
    lock.lock();
    if (!stages) {  // The build may be gone. Any other trouble shows in the next request.
      return;
    }
    shared.model.take_progress(path, stages.value(), Clock::now());
  }
}

void poll_farm(cli::Remote& master, Shared& shared) {
  const auto polled = result_of([&] {
    const Json status = master.get("/status");
    const Json agents = master.get("/agents");
    Json builds = Json::array();
    for (const std::string query :
         {"queued&limit=1000", "running&limit=1000", "finished&limit=20"}) {
      const Json page = master.get("/builds?stages=0&state=" + query);
      builds.insert(builds.end(), page.begin(), page.end());
    }
    poll_progress(master, shared, builds);
    const Json activity = master.get("/activity");
    const std::scoped_lock lock(shared.mutex);
    shared.model.take_farm(status, agents, builds, Clock::now());
    shared.model.take_activity(activity);
  });
  const std::scoped_lock lock(shared.mutex);
  shared.model.farm_trouble = polled ? "" : polled.error().what();
  if (!polled && polled.error().kind() != Error::Kind::unavailable) {
    shared.refusal = polled.error();
  }
}

void poll_actors(cli::Remote& master, Shared& shared) {
  const auto polled = result_of([&] {
    const auto asked_at = Clock::now();  // Those that answer do so at once, however late the rest.
    const Json actors = master.get("/actors");
    const std::scoped_lock lock(shared.mutex);
    shared.model.take_actors(actors, asked_at);
  });
  const std::scoped_lock lock(shared.mutex);
  shared.model.actors_trouble = polled ? "" : polled.error().what();
}

void poll_stages(cli::Remote& master, Shared& shared) {
  std::unique_lock lock(shared.mutex);
  std::optional<OpenStages>& open = shared.model.open_stages;
  if (!open || shared.model.log) {
    return;
  }
  const std::string path = open->path;
  lock.unlock();
  const auto stages = result_of([&] { return master.get(path + "/stages"); });
  lock.lock();
  if (open && open->path == path) {
    open->trouble = stages ? "" : stages.error().what();
    if (stages) {
      shared.model.take_stages(stages.value());
    }
  }
}

/// How a log stands.
struct LogSource {
  Cell state;
  std::uint64_t size = 0;
  int attempt = 0;
  std::string query;  ///< Picks it from among the build's.
};

LogSource source_of(const Json& build, const std::string& stage_name) {
  if (stage_name.empty()) {
    return {state_of(build), build.at("log").at("bytes").get<std::uint64_t>()};
  }
  LogSource source;
  for (const Json& stage : build.at("stages")) {
    if (stage.at("name") == stage_name) {
      source.state = state_of_stage(stage);
      for (const Json& attempt : stage.at("attempts")) {
        if (!attempt.at("log").is_null()) {
          source.size = attempt.at("log").at("bytes").get<std::uint64_t>();
          source.attempt = attempt.at("attempt").get<int>();
        }
      }
    }
  }
  source.query = fmt::format("&stage={}&attempt={}", percent_encode(stage_name), source.attempt);
  return source;
}

void poll_log(cli::Remote& master, Shared& shared) {
  std::unique_lock lock(shared.mutex);
  std::optional<OpenLog>& log = shared.model.log;
  if (!log) {
    return;
  }
  const std::string path = log->path;
  const std::string stage = log->stage;
  const std::uint64_t last_offset = log->offset;
  const int last_attempt = log->attempt;
  lock.unlock();

  std::string bytes;
  std::uint64_t offset = last_offset;
  std::uint64_t end = offset;
  int attempt = last_attempt;
  const auto state = result_of([&] {
    const LogSource source = source_of(master.get(path), stage);
    if (std::exchange(attempt, source.attempt) != source.attempt) {
      offset = end = 0;
    }
    if (source.size > offset) {
      end = source.size - std::min(source.size - offset, log_window);
      const std::string target = fmt::format("{}/log?from={}{}", path, end, source.query);
      master.download(target, [&](std::string_view piece) {
        end += piece.size();
        bytes += piece;
        bytes.erase(0, bytes.size() - std::min<std::size_t>(bytes.size(), log_window));
      });
    }
    return source.state;
  });

  lock.lock();
  if (!log || log->path != path || log->stage != stage || log->offset != last_offset ||
      log->attempt != last_attempt) {
    return;  // The user has moved on.
  }
  log->state = state ? state.value() : Cell{state.error().what(), Tone::bad};
  if (const std::uint64_t gap = end - offset - bytes.size(); gap > 0) {
    log->tail.skip(gap);
  }
  log->tail.append(bytes);
  log->offset = end;
  log->attempt = attempt;
}

/// ncurses expects these on the thread that draws.
void block_screen_signals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGWINCH);
  ::sigaddset(&signals, SIGTSTP);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
}

}  // namespace

void start_feeds(const cli::Whereabouts& master, const std::shared_ptr<Shared>& shared) {
  const auto repeat = [&](void (*poll)(cli::Remote&, Shared&), Duration pause) {
    std::thread([=, remote = std::make_unique<cli::Remote>(master)] {
      block_screen_signals();
      while (true) {
        poll(*remote, *shared);
        std::this_thread::sleep_for(pause);
      }
    }).detach();
  };
  repeat(poll_farm, 1s);
  repeat(poll_actors, 2s);
  repeat(poll_stages, 500ms);
  repeat(poll_log, 250ms);
}

}  // namespace drover::top
