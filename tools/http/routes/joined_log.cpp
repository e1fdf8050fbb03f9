#include "tools/http/routes/joined_log.hpp"

#include <algorithm>

namespace drover::http {

namespace {

std::shared_ptr<LogStream> open_part(const Farm& farm, const BuildKey& build,
                                     const AttemptRecord& attempt, ByteOffset from, bool follow,
                                     std::uint64_t count = UINT64_MAX) {
  return std::make_shared<LogStream>(std::bind_front(&Farm::await_log, &farm, build, attempt.id),
                                     opening_line(attempt.name_in(build.name)),
                                     LogStream::Range{from, attempt.log.readable, follow, count});
}

/// Up to the first that is unfinished.
std::vector<const AttemptRecord*> parts_of(const BuildRecord& build, const AttemptRecord* only) {
  auto parts = only != nullptr ? std::vector{only} : build.logged_attempts();
  const auto open =
      std::ranges::find_if(parts, [](const AttemptRecord* part) { return !part->outcome; });
  parts.erase(open == parts.end() ? open : open + 1, parts.end());
  return parts;
}

std::uint64_t count_lines(LogStream& log) {
  std::uint64_t lines = 0;
  for (bool is_last = false; !is_last;) {
    log.next([&](Result<Piece> piece) {
      lines += static_cast<std::uint64_t>(std::ranges::count(piece.value().bytes, '\n'));
      is_last = piece.value().is_last;
    });
  }
  return lines;
}

}  // namespace

JoinedLog::JoinedLog(const Farm& farm, const BuildRecord& build, const Options& options)
    : farm_(farm),
      build_(build.key()),
      follow_(options.follow),
      timestamps_(options.timestamps),
      to_skip_(to_number(options.from)),
      left_(options.count.value_or(UINT64_MAX)) {
  const auto parts = parts_of(build, options.only);
  if (options.only != nullptr || build.outcome) {
    last_position_ = parts.empty() ? 0 : parts.back()->position;
  }
  for (const AttemptRecord* part : parts) {
    if (part == parts.back() || to_skip_ < to_number(part->log.durable)) {
      open(*part);
      break;
    }
    to_skip_ -= to_number(part->log.durable);
  }
}

void JoinedLog::open(const AttemptRecord& attempt) {
  position_ = attempt.position.value();
  part_ = open_part(farm_, build_, attempt, ByteOffset{to_skip_}, follow_, left_);
  if (timestamps_) {
    part_->stamp_from(
        farm_.file_of(attempt.name_in(build_.name), StreamKind::log).replace_extension(".index"));
  }
}

void JoinedLog::next(Deliver deliver) {
  if (!part_) {
    const NextLog next = farm_.next_log(build_.id, position_);
    if (next.attempt) {
      open(*next.attempt);
    } else if (follow_ && next.may_come) {
      return farm_.await_attempt(build_, position_, [deliver](const Result<Done>& done) {
        deliver(done ? Result<Piece>() : done.error());
      });
    } else {
      return deliver(Piece{"", true});
    }
  }
  const auto part = part_;
  part->next([self = shared_from_this(), deliver](Result<Piece> piece) {
    if (piece && !piece.value().bytes.empty()) {
      std::string& bytes = piece.value().bytes;
      if (std::exchange(self->continues_line_, false)) {
        bytes.erase(0, bytes.find(' ') + 1);  // Its stamp.
      }
      self->is_in_line_ = bytes.back() != '\n';
    }
    if (const auto size = piece && piece.value().is_last ? self->part_->final_size() : std::nullopt;
        size && self->position_ != self->last_position_ && self->part_->left() > 0) {
      self->left_ = self->part_->left();
      piece.value().is_last = false;
      self->to_skip_ -= std::min(self->to_skip_, to_number(*size));
      self->continues_line_ = self->timestamps_ && self->is_in_line_;
      self->part_.reset();
      ++self->position_;
    }
    deliver(std::move(piece));
  });
}

ByteOffset start_of_last_lines(const Farm& farm, const BuildRecord& build,
                               const AttemptRecord* only, std::uint64_t lines) {
  for (auto parts = parts_of(build, only); !parts.empty();) {
    const auto log = open_part(farm, build.key(), *parts.back(), {}, false);
    parts.pop_back();
    ByteOffset start = log->start_of_last(lines);
    if (start != ByteOffset{} || parts.empty()) {
      for (const AttemptRecord* earlier : parts) {
        start += to_number(earlier->log.durable);
      }
      return start;
    }
    lines -= std::min(lines, count_lines(*log));
  }
  return {};
}

}  // namespace drover::http
