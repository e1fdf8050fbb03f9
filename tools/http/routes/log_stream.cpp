#include "tools/http/routes/log_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <future>

namespace drover::http {
namespace {

constexpr std::uint64_t read_size = 64 * kibibyte;
constexpr int read_attempts = 3;
constexpr std::chrono::seconds extent_time{30};

}  // namespace

LogStream::LogStream(Await await, std::string opening_line, const Range& range)
    : await_(std::move(await)),
      opening_line_(std::move(opening_line)),
      follow_(range.follow),
      offset_(range.from),
      left_(range.count) {
  adopt(current_extent());
  require(range.known_size);
  first_block_ = read_block();
}

void LogStream::stamp_from(fs::path index) {
  timestamper_.emplace(std::move(index), ByteOffset{to_number(offset_) - first_block_.size()});
}

ByteOffset LogStream::start_of_last(std::uint64_t lines) const {
  if (to_number(extent_.readable) <= opening_line_.size()) {
    return lines == 0 ? end_ : ByteOffset{};
  }
  const auto file = File::open_if_exists(extent_.file);
  if (!file) {
    throw Error(Error::Kind::unavailable, "the log's file has just moved; try again");
  }
  return tail_offset(*file, end_, lines);
}

void LogStream::next(Deliver deliver) {
  std::string bytes = first_block_.empty() ? read_block() : std::exchange(first_block_, {});
  if (timestamper_ && !bytes.empty()) {
    if (to_number(extent_.readable) <= opening_line_.size()) {
      timestamper_->assume_start();
    }
    bytes = timestamper_->stamp(bytes);
  }
  const bool is_last = left_ == 0 || (offset_ >= end_ && (!follow_ || extent_.is_final));
  if (is_last || !bytes.empty()) {
    return deliver(Piece{std::move(bytes), is_last});
  }
  await_(offset_, true, [self = shared_from_this(), deliver](Result<LogExtent> extent) {
    if (!extent) {
      return deliver(extent.error());
    }
    // This may be an actor's thread, so the reading is left to the next call.
    self->adopt(std::move(extent.value()));
    deliver(Piece{});
  });
}

LogExtent LogStream::current_extent() const {
  const auto promise = std::make_shared<std::promise<Result<LogExtent>>>();
  auto answer = promise->get_future();
  await_(offset_, false,
         [promise](Result<LogExtent> extent) { promise->set_value(std::move(extent)); });
  if (answer.wait_for(extent_time) != std::future_status::ready) {
    throw Error(Error::Kind::unavailable, "the log's writer doesn't answer; try again");
  }
  return answer.get().value();
}

void LogStream::adopt(LogExtent extent) {
  extent_ = std::move(extent);
  end_ = std::max(extent_.readable, ByteOffset{opening_line_.size()});
}

void LogStream::require(ByteOffset size) const {
  if (!follow_ && end_ < size) {
    throw Error(Error::Kind::unavailable, "part of the log is out of reach just now; try again");
  }
}

std::string LogStream::read_block() {
  for (int attempts = 0; offset_ < end_ && left_ > 0; ++attempts) {
    std::string bytes = to_number(extent_.readable) <= opening_line_.size()
                            ? opening_line_.substr(to_number(offset_), left_)
                            : read_file(std::min({read_size, end_ - offset_, left_}));
    if (!bytes.empty()) {
      offset_ += bytes.size();
      left_ -= bytes.size();
      return bytes;
    }
    if (attempts == read_attempts) {
      // An unfinished log is on its way back from the agent.
      throw Error(extent_.is_final ? Error::Kind::not_found : Error::Kind::unavailable,
                  fmt::format("the log's file on the master is missing from byte {} on",
                              to_number(offset_)));
    }
    // The file has moved home, or was cut back to be written again.
    const ByteOffset promised = end_;
    adopt(current_extent());
    require(promised);
    end_ = follow_ ? end_ : promised;
  }
  return {};
}

/// Opens the file anew each time, so that a stalled follower pins no deleted file on a ramdisk.
std::string LogStream::read_file(std::size_t count) {
  const auto file = File::open_if_exists(extent_.file);
  return file ? file->read_at(to_number(offset_), count) : std::string();
}

}  // namespace drover::http
