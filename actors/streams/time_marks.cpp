#include "actors/streams/time_marks.hpp"

namespace drover {
namespace {

constexpr std::uint64_t marks_per_read = 256;

TimeMark decode_mark(std::string_view bytes) {
  return {ByteOffset{decode_number(bytes)},
          Duration{static_cast<Duration::rep>(decode_number(bytes.substr(number_size)))}};
}

}  // namespace

std::string encode_mark(const TimeMark& mark) {
  return encode_number(to_number(mark.offset)) +
         encode_number(static_cast<std::uint64_t>(mark.elapsed.count()));
}

bool may_follow(const std::optional<TimeMark>& earlier, const TimeMark& mark) {
  return earlier ? mark.offset > earlier->offset && mark.elapsed >= earlier->elapsed
                 : mark.elapsed >= Duration{};
}

std::optional<TimeMark> MarkCursor::next_before(ByteOffset limit) {
  if (ahead_.empty()) {
    const std::string block = file_->read_at(position_, marks_per_read * mark_size);
    for (std::string_view rest = block; rest.size() >= mark_size; rest.remove_prefix(mark_size)) {
      const TimeMark mark = decode_mark(rest);
      if (!may_follow(last_read_, mark)) {
        break;
      }
      ahead_.push_back(mark);
      last_read_ = mark;
      position_ += mark_size;
    }
  }
  if (ahead_.empty() || ahead_.front().offset >= limit) {
    return std::nullopt;
  }
  const TimeMark mark = ahead_.front();
  ahead_.pop_front();
  return mark;
}

}  // namespace drover
