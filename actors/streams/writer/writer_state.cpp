#include "actors/streams/writer/writer_state.hpp"
#include "actors/streams/writer/log_tail.hpp"

#include <algorithm>

namespace drover {

using Kind = WriteOrder::Kind;

WriterState::WriterState(LogPolicy policy, ByteOffset limit, Quota& windows, LogTuning tuning)
    : tuning_(tuning), policy_(policy), inbox_(limit, windows, tuning) {}

void WriterState::receive(const OpenLog& open) {
  unanswered_ = open;
  inbox_.note_spool_end(open.end);
  meet_shipper();
}

void WriterState::meet_shipper() {
  if (place_ == Place::unopened || !unanswered_) {
    return;
  }
  // A master that didn't know of its successor may have stored more since the file was opened.
  if (!has_shipper_ && !has_all() && unanswered_->first > inherited_ &&
      !std::exchange(has_reopened_, true)) {
    place_ = Place::unopened;
    return;
  }
  const OpenLog open = *std::exchange(unanswered_, std::nullopt);
  // The shipper frees only what is durable, so it may know of a sync that the index has forgotten.
  if (open.freed > durable_ && open.freed <= inherited_) {
    durable_ = open.freed;
    if (written_ < durable_) {
      step_to(durable_);
    }
  }
  gap_end_ = open.first > inbox_.received() ? std::optional(open.first) : std::nullopt;
  has_shipper_ = true;
  owes_resume_ = true;
}

void WriterState::receive(LogChunk chunk) {
  if (!has_all() && !inbox_.accept(std::move(chunk))) {
    ++malformed_chunks_;
  }
}

void WriterState::receive(const FlushLog& flush) {
  flush_at_ = std::min(flush.offset, inbox_.limit());
}

/// Whether the log is to end with what has been received.
bool WriterState::has_all() const {
  return seal_at_ && (gap_end_ || inbox_.received() >= std::min(*seal_at_, inbox_.limit()));
}

bool WriterState::is_sealed() const {
  return has_all() && place_ == Place::home && !order_ && !sync_ && !must_unstage_ &&
         (has_handed_over_tail_ ||
          (is_length_synced_ && recorded_ == inbox_.received() && home_extent_ <= recorded_));
}

std::optional<WriteOrder> WriterState::next_order(SteadyTime now) {
  if (order_ || now < retry_at_) {
    return std::nullopt;
  }
  auto order = choose_order(now);
  if (order) {
    order_ = RunningOrder{order->kind, order->to, now};
    if (order->kind == Kind::append || order->kind == Kind::copy_home) {
      home_extent_ = std::max(home_extent_, order->to);
    }
  }
  return order;
}

std::optional<WriteOrder> WriterState::choose_order(SteadyTime now) {
  if (place_ == Place::unopened) {
    return WriteOrder{Kind::open};
  }
  if (place_ == Place::staging) {
    if (!has_all() && !wants_sync(now)) {
      const bool must_check = std::exchange(must_check_staging_, false);
      return must_check || !inbox_.is_empty() ? std::optional(order_for_inbox(Kind::stage))
                                              : std::nullopt;
    }
    place_ = Place::going_home;
  }
  if (place_ == Place::going_home) {
    return WriteOrder{Kind::copy_home, copied_, std::min(written_, copied_ + tuning_.copy_size)};
  }
  if (recorded_ < durable_) {
    return WriteOrder{.kind = Kind::record, .to = durable_};
  }
  if (std::exchange(must_unstage_, false)) {
    return WriteOrder{Kind::unstage};
  }
  if (!inbox_.is_empty()) {
    return order_for_inbox(Kind::append);
  }
  if (has_all() && home_extent_ > written_ && !sync_) {
    inherited_ = std::min(inherited_, written_);
    is_length_synced_ = false;
    return WriteOrder{.kind = Kind::trim, .to = written_};
  }
  return std::nullopt;
}

WriteOrder WriterState::order_for_inbox(Kind kind) {
  return {kind, written_, inbox_.received(), inbox_.take()};
}

void WriterState::order_ended(const Result<WriteReport>& outcome, SteadyTime now) {
  const RunningOrder order = *std::exchange(order_, std::nullopt);
  busy_ += std::chrono::duration_cast<std::chrono::microseconds>(now - order.began);
  if (!outcome) {
    write_trouble_ = outcome.error().what();
    step_to(written_);
    back_off(now);
    return;
  }
  if (order.kind != Kind::unstage) {
    write_trouble_.clear();
  }
  if (const std::string& fault = outcome.value().staging_fault; !fault.empty()) {
    staging_fault_ = fault;
    policy_ = LogPolicy::batched;
    place_ = Place::going_home;
    // If the staged bytes can't be read back either, the shipper sends them again.
    step_to(order.kind == Kind::copy_home ? copied_ : written_);
  } else if (!order.is_void) {
    apply(order, outcome.value(), now);
  }
}

void WriterState::apply(const RunningOrder& order, const WriteReport& report, SteadyTime now) {
  switch (order.kind) {
    case Kind::open:
      inherited_ = home_extent_ = report.size;
      durable_ = recorded_ = report.synced;
      step_to(durable_);
      // Followers read one file, so a log that has once gone home stays there.
      place_ =
          policy_ == LogPolicy::staged && inherited_ == ByteOffset{} ? Place::staging : Place::home;
      meet_shipper();
      break;
    case Kind::append:
    case Kind::stage:
      written_ = order.to;
      unsynced_since_ = unsynced_since_.value_or(now);
      break;
    case Kind::copy_home:
      copied_ = order.to;
      if (copied_ == written_) {
        place_ = Place::home;
        must_unstage_ = true;
      }
      break;
    case Kind::unstage:
      break;
    case Kind::trim:
      home_extent_ = order.to;
      break;
    case Kind::record:
      recorded_ = order.to;
      break;
  }
}

bool WriterState::wants_sync(SteadyTime now) const {
  // The last sync waits for the last write, so that it is the only one to be waited for.
  if (has_all()) {
    return written_ == inbox_.received() && home_extent_ <= written_ && !has_handed_over_tail_ &&
           (durable_ < written_ || !is_length_synced_);
  }
  if (written_ <= durable_) {
    return false;
  }
  const bool is_batch_due = written_ - durable_ >= tuning_.batch_size ||
                            (unsynced_since_ && now >= *unsynced_since_ + tuning_.batch_time);
  const auto is_due = [this](ByteOffset offset) { return durable_ < offset && offset <= written_; };
  return upload_again_at_ || is_due(flush_at_) || is_due(operators_flush_at_) ||
         policy_ == LogPolicy::durable || (policy_ == LogPolicy::batched && is_batch_due);
}

bool WriterState::begin_sync(SteadyTime now) {
  const bool is_trimming = order_ && order_->kind == Kind::trim;
  if (sync_ || place_ != Place::home || is_trimming || now < retry_at_ || now < upload_again_at_ ||
      !wants_sync(now)) {
    return false;
  }
  sync_ = written_;
  unsynced_since_.reset();
  upload_again_at_.reset();
  return true;
}

void WriterState::sync_ended(const Result<Done>& outcome, SteadyTime now) {
  const ByteOffset reached = *std::exchange(sync_, std::nullopt);
  is_length_synced_ = static_cast<bool>(outcome);
  if (outcome) {
    durable_ = std::max(durable_, reached);
    sync_trouble_.clear();
    return;
  }
  // The kernel may have dropped the dirty pages, and a second sync would then succeed without them.
  sync_trouble_ = outcome.error().what();
  if (flush_at_ <= durable_) {
    flush_at_ = reached;
  }
  step_to(durable_);
  back_off(now);
}

void WriterState::upload_failed(const Error& error, SteadyTime now) {
  sync_.reset();
  sync_trouble_ = error.what();
  upload_again_at_ = now + tuning_.longest_retry;
}

bool WriterState::is_syncing_tail() const {
  return has_all() && sync_ == inbox_.received() && home_extent_ <= written_ &&
         durable_ < written_ && written_ - durable_ <= LogTail::limit;
}

void WriterState::tail_handed_over() {
  sync_.reset();
  sync_trouble_.clear();
  has_handed_over_tail_ = true;
}

void WriterState::step_to(ByteOffset offset) {
  written_ = offset;
  inbox_.restart_at(offset);
  owes_resume_ = true;
  if (order_ && order_->kind == Kind::append) {
    order_->is_void = true;
  }
}

void WriterState::back_off(SteadyTime now) {
  if (now - retry_at_ > 2 * tuning_.longest_retry) {
    backoff_ = {};
  }
  backoff_ = std::clamp(2 * backoff_, tuning_.shortest_retry, tuning_.longest_retry);
  retry_at_ = now + backoff_;
}

std::vector<WriterState::Message> WriterState::next_messages(SteadyTime now) {
  std::vector<Message> messages;
  if (!has_shipper_ || now < retry_at_) {
    return messages;
  }
  if (gap_end_) {
    return messages_past_gap();
  }
  if (std::exchange(owes_resume_, false)) {
    messages.emplace_back(ResumeLog{inbox_.received()});
  }
  const ByteOffset credit = inbox_.grant(written_);
  // A little more credit can wait for the write that is under way.
  if (!messages.empty() || written_ != last_ack_.written || durable_ != last_ack_.durable ||
      credit >= last_ack_.credit + tuning_.least_window) {
    last_ack_ = {written_, durable_, credit, std::exchange(busy_, {})};
    messages.emplace_back(last_ack_);
  }
  return messages;
}

/// The log must stay a true prefix, so it takes nothing more. The shipper keeps the rest in case
/// the file comes back, but only until it asks for room: or else its step would block for ever.
std::vector<WriterState::Message> WriterState::messages_past_gap() {
  std::vector<Message> messages;
  const ByteOffset given_up = std::max(*gap_end_, flush_at_);
  if (std::exchange(owes_resume_, false)) {
    messages.emplace_back(ResumeLog{given_up});
  }
  if (!messages.empty() || given_up != last_ack_.durable) {
    last_ack_ = {given_up, given_up, given_up};
    messages.emplace_back(last_ack_);
  }
  return messages;
}

std::optional<SteadyTime> WriterState::next_deadline(SteadyTime now) const {
  if (now < retry_at_) {
    return retry_at_;
  }
  if (now < upload_again_at_) {
    return upload_again_at_;
  }
  if (policy_ == LogPolicy::batched && unsynced_since_ &&
      now < *unsynced_since_ + tuning_.batch_time) {
    return *unsynced_since_ + tuning_.batch_time;
  }
  return std::nullopt;
}

LogStatus WriterState::status() const {
  LogStatus status{policy_, readable(), has_handed_over_tail_ ? written_ : durable_};
  const std::string size = std::to_string(to_number(inbox_.received()));
  if (!sync_trouble_.empty()) {
    status.trouble = sync_trouble_;
  } else if (!write_trouble_.empty() && !is_sealed()) {
    status.trouble = write_trouble_;
  } else if (gap_end_) {
    status.trouble = "the log ends after " + size +
                     " bytes: neither the master nor the agent still has what came next";
  } else if (inbox_.is_over_limit() || (has_all() && *seal_at_ > inbox_.received())) {
    status.trouble = "the log ends after " + size + " bytes, because it passed the job's limit";
  }
  return status;
}

}  // namespace drover
