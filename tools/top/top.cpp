#include "tools/top/top.hpp"

#include <cstdlib>

#include "tools/cli/output.hpp"
#include "tools/top/feeds.hpp"
#include "tools/top/screen.hpp"
#include "tools/top/terminal.hpp"

namespace drover::top {
namespace {

constexpr Duration frame_time = std::chrono::milliseconds(200);

void watch(const cli::Whereabouts& master) {
  const Terminal terminal;
  const auto shared = std::make_shared<Shared>();
  shared->model.url = master.url.text();
  Screen screen(shared->model);
  start_feeds(master, shared);
  for (Key key = no_key;; key = terminal.read_key(frame_time)) {
    std::unique_lock lock(shared->mutex);
    if (shared->refusal) {
      throw Error(*shared->refusal);
    }
    if (!screen.press(key)) {
      return;
    }
    const Lines picture = screen.draw(terminal.width(), terminal.height(), Clock::now());
    lock.unlock();
    terminal.show(picture);
  }
}

}  // namespace

int run_top(const cli::Arguments& arguments) {
  const cli::Whereabouts master = cli::require_master(arguments);
  const auto watched = result_of([&] { watch(master); });
  if (!watched) {
    cli::say(watched.error().what());
  }
  // A feed may be in the middle of a request, so the libraries must not be torn down under it.
  std::_Exit(watched ? 0 : cli::exit_failed);
}

}  // namespace drover::top
