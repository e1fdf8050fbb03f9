#include "tools/top/line.hpp"

#include <algorithm>
#include <bit>
#include <cwchar>

namespace drover::top {
namespace {

/// Takes one character from the front, or one byte if that begins none.
wchar_t take_character(std::string_view& text) {
  const auto first = static_cast<unsigned char>(text.front());
  const auto length = static_cast<std::size_t>(std::countl_one(first));
  text.remove_prefix(1);
  if (length == 0) {
    return first;
  }
  const std::string_view rest = text.substr(0, length - 1);
  if (length == 1 || length > 4 || rest.size() < length - 1 ||
      std::ranges::any_of(rest, [](char byte) { return (byte & 0xc0) != 0x80; })) {
    return L'?';
  }
  wchar_t character = first & (0x7f >> length);
  for (const char byte : rest) {
    character = character << 6 | (byte & 0x3f);
  }
  text.remove_prefix(rest.size());
  return character;
}

/// These have no width, but would turn the rest of the line around.
bool sets_direction(wchar_t character) {
  return (character >= 0x202a && character <= 0x202e) ||
         (character >= 0x2066 && character <= 0x2069);
}

wchar_t showable(wchar_t character) {
  if (character != 0 && ::wcwidth(character) >= 0 && !sets_direction(character)) {
    return character;
  }
  constexpr std::wstring_view drawn = L"─…·▲▼■▁▂▃▄▅▆▇";
  constexpr std::wstring_view ascii = L"-~.^v|_.,-=*#";
  const std::size_t index = drawn.find(character);
  return index == std::wstring_view::npos ? L'?' : ascii[index];
}

}  // namespace

Line& Line::add(std::string_view text, Tone tone) {
  while (!text.empty()) {
    put(showable(take_character(text)), tone);
  }
  return *this;
}

Line& Line::add(const Line& other) {
  spans_.insert(spans_.end(), other.spans_.begin(), other.spans_.end());
  width_ += other.width_;
  return *this;
}

Line Line::slice(int first, int count) const {
  Line part;
  int column = 0;
  for (const Span& span : spans_) {
    for (const wchar_t character : span.text) {
      const int end = column + ::wcwidth(character);
      if (column >= first && end <= first + count) {
        part.put(character, span.tone);
      } else if (std::max(column, first) < std::min(end, first + count)) {
        part.put(L' ', span.tone);
      }
      column = end;
    }
  }
  return part;
}

Line Line::fitted(int width) const {
  if (width <= 0) {
    return {};
  }
  return width_ > width ? slice(0, width - 1).add("…", Tone::faint)
                        : Line(*this).add(repeated(" ", width - width_));
}

Line Line::in_tone(Tone tone) const {
  Line toned = *this;
  for (Span& span : toned.spans_) {
    span.tone = tone;
  }
  return toned;
}

void Line::put(wchar_t character, Tone tone) {
  if (spans_.empty() || spans_.back().tone != tone) {
    spans_.push_back({L"", tone});
  }
  spans_.back().text += character;
  width_ += ::wcwidth(character);
}

std::string repeated(std::string_view text, int count) {
  std::string all;
  for (; count > 0; --count) {
    all += text;
  }
  return all;
}

}  // namespace drover::top
