// Turns signals into exceptions at the places where one thread waits, so that Ctrl-C unwinds.
#pragma once

#include <csignal>
#include <optional>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

/// Not a std::exception, so that nothing takes it for a failure.
struct Interrupted {};

/// While this lives, each of the signals makes one wait on this thread throw Interrupted.
/// A SIGHUP that is ignored, as under nohup, stays ignored.
class CatchSignals {
 public:
  explicit CatchSignals(const std::vector<int>& signals = {SIGINT, SIGTERM});
  CatchSignals(const CatchSignals&) = delete;
  CatchSignals& operator=(const CatchSignals&) = delete;
  ~CatchSignals();

 private:
  std::vector<std::pair<int, struct sigaction>> previous_;
};

/// Whether this signal has ever been caught, whatever was done about it.
bool was_caught(int number);

/// Whether `fd` became ready for poll's `events` in time.
bool wait_until_ready(int fd, short events, std::optional<Duration> patience = std::nullopt);
void pause_for(Duration duration);
[[noreturn]] void wait_for_interrupt();

}  // namespace drover
