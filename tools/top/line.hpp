// One line of the screen. Text gets there only through Line::add, which keeps nothing that a
// terminal would obey, and nothing that the locale can't show.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace drover::top {

/// What text means. The terminal chooses its looks.
enum class Tone : std::uint8_t {
  plain,
  faint,
  strong,
  accent,
  good,
  warning,
  bad,
  question,
  bar,
  selected
};

struct Span {
  std::wstring text;
  Tone tone = Tone::plain;
};

class Line {
 public:
  Line() = default;
  explicit Line(std::string_view text, Tone tone = Tone::plain) { add(text, tone); }

  /// Takes any bytes, as UTF-8.
  Line& add(std::string_view text, Tone tone = Tone::plain);
  Line& add(const Line& other);

  /// The columns from `first` on, `count` at most. Half of a wide character becomes a space.
  Line slice(int first, int count) const;
  /// Exactly so wide: padded with spaces, or cut with an ellipsis.
  Line fitted(int width) const;
  Line in_tone(Tone tone) const;

  int width() const { return width_; }
  const std::vector<Span>& spans() const { return spans_; }

 private:
  void put(wchar_t character, Tone tone);

  std::vector<Span> spans_;
  int width_ = 0;
};

using Lines = std::vector<Line>;

/// Nothing if `count` is negative.
std::string repeated(std::string_view text, int count);

}  // namespace drover::top
