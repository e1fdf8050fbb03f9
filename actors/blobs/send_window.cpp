#include "actors/blobs/send_window.hpp"

#include <algorithm>

namespace drover {
namespace {

using namespace std::chrono_literals;

constexpr auto tolerated_queue = 15ms;

}  // namespace

bool SendWindow::is_open(bool background) const {
  // Half of the shared limit is kept for the foreground.
  return in_flight_ < smallest ||
         (background ? in_flight_ < background_size_ && everywhere_ < shared_limit / 2
                     : in_flight_ < largest + background_size_ && everywhere_ < shared_limit);
}

std::uint64_t SendWindow::sent(std::uint64_t bytes, bool background, Clock::time_point now) {
  batches_.push_back({++last_sequence_, bytes, background, now});
  in_flight_ += bytes;
  everywhere_ += bytes;
  return last_sequence_;
}

void SendWindow::stored(std::uint64_t sequence, Clock::time_point now) {
  while (sequence <= last_sequence_ && !batches_.empty() && batches_.front().sequence <= sequence) {
    const Batch& batch = batches_.front();
    adapt(batch, now - batch.sent);
    in_flight_ -= batch.bytes;
    everywhere_ -= batch.bytes;
    batches_.pop_front();
  }
}

void SendWindow::reset() {
  everywhere_ -= in_flight_;
  in_flight_ = 0;
  batches_.clear();
  background_size_ = first_size;
  shortest_trip_ = Clock::duration::max();
}

void SendWindow::adapt(const Batch& batch, Clock::duration round_trip) {
  shortest_trip_ = std::min(shortest_trip_, round_trip);
  if (batch.background) {
    const bool queued = round_trip - shortest_trip_ > tolerated_queue + shortest_trip_ / 4;
    background_size_ =
        std::clamp(queued ? background_size_ - batch.bytes / 4 : background_size_ + batch.bytes,
                   smallest, largest);
  }
}

}  // namespace drover
