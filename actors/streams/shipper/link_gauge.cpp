#include "actors/streams/shipper/link_gauge.hpp"

namespace drover {
namespace {

constexpr Duration shortest_period{250};
/// zstd packs text several times faster than this.
constexpr double slow_bytes_per_second = 50e6;

}  // namespace

void LinkGauge::set_blocked(bool is_blocked, SteadyTime now) {
  if (blocked_since_) {
    period_->blocked += now - *blocked_since_;
  } else if (is_blocked && !period_) {
    period_ = Period{.start = now};
  }
  blocked_since_ = is_blocked ? std::optional(now) : std::nullopt;
}

void LinkGauge::delivered(std::uint64_t wire_bytes, std::chrono::microseconds busy,
                          SteadyTime now) {
  set_blocked(false, now);
  if (!period_) {
    period_ = Period{.start = now};
  }
  period_->wire_bytes += wire_bytes;
  period_->busy += busy;
  if (const Seconds length = now - period_->start; length >= shortest_period) {
    const double rate = static_cast<double>(period_->wire_bytes) / length.count();
    is_link_fast_ = rate >= slow_bytes_per_second;
    is_link_the_limit_ = !is_link_fast_ && period_->blocked - period_->busy > length / 2;
    period_.reset();
  }
}

}  // namespace drover
