#include "actors/streams/writer/log_inbox.hpp"

#include <algorithm>
#include <utility>

#include "actors/platform/compression.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Chunks below this size are joined, as a copy costs less than a write of their own.
constexpr std::size_t small_piece = 32 * kibibyte;

std::uint64_t distance(ByteOffset from, ByteOffset to) { return to > from ? to - from : 0; }

}  // namespace

bool LogInbox::accept(LogChunk chunk) {
  if (chunk.bytes.size() > chunk_size_limit || chunk.marks.size() > chunk_mark_limit) {
    return false;
  }
  if (chunk.offset > received_ || received_ >= credit_) {
    return true;
  }
  if (chunk.is_packed &&
      !result_of([&] { chunk.bytes = decompress(chunk.bytes, chunk_size_limit); })) {
    return false;
  }
  const std::uint64_t known = received_ - chunk.offset;
  if (known >= chunk.bytes.size()) {
    return true;
  }
  const auto fresh = std::string_view(chunk.bytes).substr(known, credit_ - received_);
  const ByteOffset end = received_ + fresh.size();

  const std::size_t mark_limit = tuning_.chunks_in_flight * chunk_mark_limit;
  for (const TimeMark& mark : chunk.marks) {
    if (mark.offset >= received_ && mark.offset < end && batch_.marks.size() < mark_limit) {
      batch_.marks.push_back(mark);
    }
  }
  if (!is_empty() && batch_.pieces.back().size() + fresh.size() <= small_piece) {
    batch_.pieces.back() += fresh;
  } else if (fresh.size() < chunk.bytes.size()) {
    batch_.pieces.emplace_back(fresh);
  } else {
    batch_.pieces.push_back(std::move(chunk.bytes));
  }
  received_ = end;
  spool_end_ = chunk.spool_end;
  return true;
}

LogBatch LogInbox::take() { return std::exchange(batch_, {}); }

void LogInbox::restart_at(ByteOffset offset) {
  batch_ = {};
  received_ = credit_ = offset;
  borrowed_.resize(0);
}

ByteOffset LogInbox::grant(ByteOffset written) {
  // Only bytes that exist are borrowed for, so a quiet log soon gives everything back.
  const ByteOffset least = written + tuning_.least_window;
  const std::uint64_t wanted =
      std::min({distance(written, spool_end_), tuning_.extra_window, borrowed_.fair_size()});
  const std::uint64_t promised = distance(least, credit_);
  const ByteOffset affordable = least + borrowed_.resize(std::max(wanted, promised));
  credit_ = std::max(credit_, std::min(affordable, limit_));
  return credit_;
}

}  // namespace drover
