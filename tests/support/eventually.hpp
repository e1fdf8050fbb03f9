// Tests wait for conditions, never for a fixed time.
#pragma once

#include <chrono>
#include <thread>

namespace drover::test {

/// Whether `condition` came true in time. Use it inside REQUIRE.
template <class Condition>
[[nodiscard]] bool eventually(Condition condition,
                              std::chrono::seconds patience = std::chrono::seconds(60)) {
  const auto deadline = std::chrono::steady_clock::now() + patience;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) {
      return false;
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  return true;
}

}  // namespace drover::test
