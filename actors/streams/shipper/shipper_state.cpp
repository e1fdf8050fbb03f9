#include "actors/streams/shipper/shipper_state.hpp"

namespace drover {

void ShipperState::connect(bool has_writer) {
  phase_ = has_writer ? Phase::must_open : Phase::alone;
  outgoing_.reset();
}

void ShipperState::receive(const ResumeLog& resume, SteadyTime now) {
  if (phase_ != Phase::opening && phase_ != Phase::streaming) {
    return;
  }
  phase_ = Phase::streaming;
  last_heard_ = now;
  progress_.sent = resume.offset;
  progress_.acknowledged = {};
  flights_.clear();
  outgoing_.reset();
  flush_asked_ = {};
  // The spool was freed further while the writer was being told where it starts.
  if (resume.offset < progress_.first) {
    phase_ = Phase::must_open;
  }
}

void ShipperState::receive(const LogAck& ack, SteadyTime now) {
  if (phase_ != Phase::streaming) {
    return;
  }
  last_heard_ = now;
  progress_.acknowledged = ack;
  progress_.sent = std::max(progress_.sent, ack.written);
  std::uint64_t delivered = 0;
  for (; !flights_.empty() && flights_.front().end <= ack.written; flights_.pop_front()) {
    delivered += flights_.front().wire_bytes;
  }
  gauge_.delivered(delivered, ack.busy, now);
}

void ShipperState::tick(SteadyTime now) {
  const LogAck& ack = progress_.acknowledged;
  is_resting_ = false;
  must_look_ = true;
  must_check_disk_ = ack.durable < progress_.end;
  const bool is_owed_an_ack = ack.written < progress_.end || ack.durable < flush_asked_;
  if (phase_ != Phase::opening && !(phase_ == Phase::streaming && is_owed_an_ack)) {
    last_heard_ = now;
  } else if (now - last_heard_ >= tuning_.patience) {
    phase_ = Phase::must_open;
  }
}

std::uint64_t ShipperState::window() const {
  std::uint64_t in_flight = 0;
  for (const Flight& flight : flights_) {
    in_flight += flight.wire_bytes;
  }
  const std::uint64_t allowed = tuning_.wire_bytes_in_flight * (gauge_.is_link_fast() ? 2 : 1);
  const ByteOffset credit = progress_.acknowledged.credit;
  if (phase_ != Phase::streaming || credit <= progress_.sent ||
      flights_.size() >= tuning_.chunks_in_flight || in_flight >= allowed) {
    return 0;
  }
  return std::min(credit - progress_.sent, tuning_.chunk_size);
}

std::optional<SpoolOrder> ShipperState::next_order(SteadyTime now) {
  if (order_ || is_resting_) {
    return std::nullopt;
  }
  const ByteOffset durable = progress_.acknowledged.durable;
  const std::uint64_t window = this->window();
  const bool has_backlog = phase_ == Phase::streaming && progress_.sent < progress_.end;
  gauge_.set_blocked(has_backlog && window == 0, now);
  if (!must_look_ && durable <= free_ordered_ && !(has_backlog && window > 0)) {
    return std::nullopt;
  }
  must_look_ = false;
  free_ordered_ = durable;
  order_ = SpoolOrder{.free_before = durable,
                      .read_from = progress_.sent,
                      .read_limit = window,
                      .pack = is_packing(),
                      .check_disk = std::exchange(must_check_disk_, false)};
  return order_;
}

void ShipperState::order_ended(Result<SpoolReport> outcome) {
  const SpoolOrder order = *std::exchange(order_, std::nullopt);
  if (!outcome) {
    progress_.trouble = outcome.error().what();
    is_resting_ = true;
    return;
  }
  SpoolReport& report = outcome.value();
  has_looked_ = true;
  progress_.trouble.clear();
  progress_.first = report.first;
  progress_.end = report.end;
  freed_ = report.freed;
  if (order.check_disk) {
    is_disk_full_ = report.is_disk_full;
  }
  if (phase_ != Phase::streaming) {
    return;
  }
  // The writer may have spoken while the spool was being read.
  if (progress_.sent < progress_.first) {
    phase_ = Phase::must_open;
  } else if (report.chunk && order.read_from == progress_.sent && report.chunk_size <= window()) {
    progress_.sent += report.chunk_size;
    progress_.wire_bytes += report.chunk->bytes.size();
    flights_.push_back({progress_.sent, report.chunk->bytes.size()});
    outgoing_ = std::move(report.chunk);
  }
}

std::optional<ByteOffset> ShipperState::flush_needed() const {
  const LogAck& ack = progress_.acknowledged;
  const bool has_heard = ack.credit > ByteOffset{};
  if (phase_ != Phase::streaming || !has_heard || ack.durable < flush_asked_ ||
      ack.durable >= progress_.end) {
    return std::nullopt;
  }
  if (is_disk_full_) {
    return progress_.end;
  }
  // Not all of it, so that a slow link is still busy with the rest while room is made.
  const std::uint64_t held = progress_.end - ack.durable;
  return held >= spool_limit_ / 2 ? std::optional(ack.durable + (held + 1) / 2) : std::nullopt;
}

std::vector<ShipperState::Message> ShipperState::next_messages(SteadyTime now) {
  std::vector<Message> messages;
  if (phase_ == Phase::must_open && has_looked_) {
    phase_ = Phase::opening;
    last_heard_ = now;
    messages.emplace_back(OpenLog{progress_.first, progress_.end, freed_});
  }
  if (outgoing_) {
    messages.emplace_back(std::move(*outgoing_));
    outgoing_.reset();
  }
  if (const auto offset = flush_needed()) {
    flush_asked_ = *offset;
    is_disk_full_ = false;
    messages.emplace_back(FlushLog{*offset});
  }
  return messages;
}

}  // namespace drover
