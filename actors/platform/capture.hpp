// Runs a program to its end for what it prints, within limits. It blocks.
#pragma once

#include <chrono>

#include "actors/platform/process.hpp"
#include "actors/platform/stop_signal.hpp"

namespace drover {

struct CaptureLimits {
  std::size_t output_bytes = 0;
  std::chrono::seconds time{};
};

struct Capture {
  enum class End : std::uint8_t { exited, too_long, late };  ///< A raised signal makes it late.

  End end = End::exited;
  int status = 0;
  std::string output;
  std::string errors;  ///< Only their beginning.
};

/// Past a limit, it kills the program and all that it has started.
Capture capture(Command command, std::string_view input, const CaptureLimits& limits,
                const StopSignal& stop);

}  // namespace drover
