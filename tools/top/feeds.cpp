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

void poll_farm(cli::Remote& master, Shared& shared) {
  const auto polled = result_of([&] {
    const Json status = master.get("/status");
    const Json agents = master.get("/agents");
    Json builds = Json::array();
    for (const std::string query :
         {"queued&limit=1000", "running&limit=1000", "finished&limit=20"}) {
      const Json page = master.get("/builds?state=" + query);
      builds.insert(builds.end(), page.begin(), page.end());
    }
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

void poll_log(cli::Remote& master, Shared& shared) {
  std::unique_lock lock(shared.mutex);
  std::optional<OpenLog>& log = shared.model.log;
  if (!log) {
    return;
  }
  const std::string path = log->path;
  const std::uint64_t offset = log->offset;
  lock.unlock();

  std::string bytes;
  std::uint64_t end = offset;
  const auto state = result_of([&] {
    const Json build = master.get(path);
    if (const auto size = build.at("log").at("bytes").get<std::uint64_t>(); size > offset) {
      end = size - std::min(size - offset, log_window);
      master.download(fmt::format("{}/log?from={}", path, end), [&](std::string_view piece) {
        end += piece.size();
        bytes += piece;
        bytes.erase(0, bytes.size() - std::min<std::size_t>(bytes.size(), log_window));
      });
    }
    return state_of(build);
  });

  lock.lock();
  if (!log || log->path != path || log->offset != offset) {  // The user has moved on.
    return;
  }
  log->state = state ? state.value() : Cell{state.error().what(), Tone::bad};
  if (const std::uint64_t gap = end - offset - bytes.size(); gap > 0) {
    log->tail.skip(gap);
  }
  log->tail.append(bytes);
  log->offset = end;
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
  repeat(poll_log, 250ms);
}

}  // namespace drover::top
