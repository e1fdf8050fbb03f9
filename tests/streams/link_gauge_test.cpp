#include "actors/streams/shipper/link_gauge.hpp"

#include <doctest/doctest.h>

#include "actors/streams/shipper/shipper_state.hpp"

namespace drover {
namespace {

using namespace std::chrono_literals;

/// Whether a shipper would compress, if each chunk took 40 ms that went by like this.
bool compresses(Duration blocked, Duration writer_busy, std::uint64_t wire_bytes) {
  LinkGauge gauge;
  SteadyTime now;
  for (int chunk = 0; chunk < 20; ++chunk) {
    now += 40ms;
    gauge.set_blocked(blocked > 0ms, now - blocked);
    gauge.delivered(wire_bytes, writer_busy, now);
  }
  return gauge.is_link_the_limit();
}

TEST_CASE("a log is compressed only while its link is what holds it back") {
  CHECK(compresses(39ms, 1ms, 500'000));
  CHECK(!compresses(39ms, 35ms, 500'000));
  CHECK(!compresses(39ms, 1ms, 20'000'000));
  CHECK(!compresses(5ms, 1ms, 500'000));
  CHECK(!compresses(0ms, 0ms, 100));
}

/// A shipper with an endless backlog, whose writer never runs out of credit.
struct Flood {
  static constexpr ByteOffset end{UINT64_MAX / 2};

  Flood() {
    state.connect(true);
    state.tick(now);
    send_all();
    state.receive(ResumeLog{}, now);
  }

  /// How much it sends unacknowledged, once each round trip has taken this long for a while.
  std::uint64_t in_flight(Duration round_trip) {
    for (const SteadyTime until = now + 1s; now < until; now += round_trip) {
      state.receive(LogAck{.written = state.progress().sent, .credit = end}, now);
      send_all();
    }
    return state.progress().sent - state.progress().acknowledged.written;
  }

  void send_all() {
    while (const auto order = state.next_order(now)) {
      SpoolReport report{.end = end, .chunk_size = order->read_limit};
      if (order->read_limit > 0) {
        report.chunk = {.offset = order->read_from, .bytes = std::string(order->read_limit, 'x')};
      }
      state.order_ended(std::move(report));
      state.next_messages(now);
    }
  }

  ShipperState state{UINT64_MAX};
  SteadyTime now;
};

TEST_CASE_FIXTURE(Flood, "a log has more in flight only while its link is fast") {
  CHECK(in_flight(200ms) == 2 * mebibyte);
  CHECK(in_flight(20ms) == 4 * mebibyte);
  CHECK(in_flight(200ms) == 2 * mebibyte);
}

}  // namespace
}  // namespace drover
