// Judges one log's share of the link by its writer's acknowledgements. A log is compressed only
// while the link is what holds it back: on a fast link, or with a slow master, zstd would take
// processor time from the build and gain nothing.
#pragma once

#include <optional>

#include "actors/streams/log_tuning.hpp"

namespace drover {

class LinkGauge {
 public:
  /// Says whether the shipper now has bytes to send and no window for them.
  void set_blocked(bool is_blocked, SteadyTime now);
  /// The writer has acknowledged `wire_bytes` more, and spent `busy` on writing them.
  void delivered(std::uint64_t wire_bytes, std::chrono::microseconds busy, SteadyTime now);

  bool is_link_the_limit() const { return is_link_the_limit_; }
  bool is_link_fast() const { return is_link_fast_; }

 private:
  using Seconds = std::chrono::duration<double>;
  struct Period {
    SteadyTime start;
    Seconds blocked{};
    Seconds busy{};
    std::uint64_t wire_bytes = 0;
  };

  std::optional<Period> period_;
  std::optional<SteadyTime> blocked_since_;
  bool is_link_the_limit_ = false;
  bool is_link_fast_ = false;
};

}  // namespace drover
