// How well an agent's link does: its round trips, and how often it breaks. It decides nothing; the
// figures are for the session's status, and so for the doctor.
#pragma once

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "messages/session.hpp"

namespace drover {

class LinkHealth {
 public:
  using Time = std::chrono::steady_clock::time_point;

  explicit LinkHealth(Time now) : heard_at_(now) {}

  void note_connection(Time now) {
    shortest_round_trip_.reset();
    std::erase_if(reconnected_at_, [now](Time time) { return now - time > recent_past; });
    if (connections_++ > 0) {
      reconnected_at_.push_back(now);
    }
  }
  std::uint64_t connections() const { return connections_; }

  Ping next_ping(Time now) {
    pinged_at_ = now;
    return {++pings_};
  }
  void note_hello(Time now) { heard_at_ = now; }
  void note_pong(const Pong& pong, Time now) {
    heard_at_ = now;
    if (pong.number == pings_) {
      round_trip_ = std::chrono::duration_cast<std::chrono::microseconds>(now - pinged_at_);
      shortest_round_trip_ = std::min(shortest_round_trip_.value_or(round_trip_), round_trip_);
    }
  }

  nlohmann::json figures(Time now) const {
    const auto is_recent = [now](Time time) { return now - time <= recent_past; };
    return {{"round_trip_ms", round_trip_.count()},
            {"shortest_round_trip_ms", shortest_round_trip_.value_or(Milliseconds()).count()},
            {"last_heartbeat_ms_ago", (now - heard_at_) / Duration(1)},
            {"reconnections", std::max<std::uint64_t>(connections_, 1) - 1},
            {"recent_reconnections", std::ranges::count_if(reconnected_at_, is_recent)}};
  }

 private:
  using Milliseconds = std::chrono::duration<double, std::milli>;

  static constexpr Duration recent_past = std::chrono::minutes(10);

  std::uint64_t connections_ = 0;
  std::vector<Time> reconnected_at_;
  std::uint64_t pings_ = 0;
  Time pinged_at_;
  Time heard_at_;
  Milliseconds round_trip_{};
  std::optional<Milliseconds> shortest_round_trip_;  ///< On this connection.
};

}  // namespace drover
