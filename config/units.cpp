#include "config/units.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <span>

#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

struct Unit {
  std::uint64_t worth;
  std::array<std::string_view, 5> spellings;  ///< The first is the one that drover writes.
};

constexpr std::uint64_t second = 1000;
constexpr std::uint64_t minute = 60 * second;
constexpr std::uint64_t hour = 60 * minute;
constexpr std::uint64_t day = 24 * hour;

// Where several units spell a value exactly, the earliest in its table is used.
constexpr auto time_units = std::to_array<Unit>({
    {day, {"d", "day", "days"}},
    {hour, {"h", "hr", "hrs", "hour", "hours"}},
    {minute, {"m", "min", "mins", "minute", "minutes"}},
    {second, {"s", "sec", "secs", "second", "seconds"}},
    {1, {"ms", "millisecond", "milliseconds"}},
    {7 * day, {"w", "week", "weeks"}},
});

constexpr auto size_units = std::to_array<Unit>({
    {1024 * gibibyte, {"TiB", "Ti", "T"}},
    {1'000'000'000'000, {"TB"}},
    {gibibyte, {"GiB", "Gi", "G"}},
    {1'000'000'000, {"GB"}},
    {mebibyte, {"MiB", "Mi", "M"}},
    {1'000'000, {"MB"}},
    {kibibyte, {"KiB", "Ki", "K"}},
    {1000, {"kB"}},
    {1, {"B", "byte", "bytes"}},
});

/// Removes and returns the leading characters that are among `allowed`.
std::string_view take(std::string_view& text, std::string_view allowed) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(allowed));
  text.remove_prefix(taken.size());
  return taken;
}

/// Web pages put a no-break space between a number and its unit.
void skip_spaces(std::string_view& text) {
  constexpr std::string_view no_break_space = "\u00a0";
  for (take(text, " "); text.starts_with(no_break_space); take(text, " ")) {
    text.remove_prefix(no_break_space.size());
  }
}

/// A long double holds every 64-bit count exactly, and can't wrap around.
std::optional<long double> take_number(std::string_view& text) {
  skip_spaces(text);
  const std::string_view digits = take(text, "0123456789.");
  skip_spaces(text);
  long double number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size()) {
    return std::nullopt;
  }
  return number;
}

std::optional<std::uint64_t> take_unit(std::string_view& text, std::span<const Unit> units) {
  const std::string_view word = take(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ");
  skip_spaces(text);
  const auto is_word = [&](std::string_view spelling) {
    return !word.empty() && std::ranges::equal(word, spelling, [](char left, char right) {
      return std::tolower(left) == std::tolower(right);
    });
  };
  for (const Unit& unit : units) {
    if (std::ranges::any_of(unit.spellings, is_word)) {
      return unit.worth;
    }
  }
  return std::nullopt;
}

std::string spell(std::uint64_t amount, std::span<const Unit> units) {
  for (const Unit& unit : units) {
    if (amount != 0 && amount % unit.worth == 0) {
      return fmt::format("{}{}", amount / unit.worth, unit.spellings.front());
    }
  }
  return "0";
}

Error refusal(std::string_view text, std::string_view reason) {
  return {Error::Kind::invalid, fmt::format("{} {}", wording::quote(text), reason)};
}

std::string two_parts(std::uint64_t large, std::string_view large_unit, std::uint64_t small,
                      std::string_view small_unit) {
  return small == 0 ? fmt::format("{} {}", large, large_unit)
                    : fmt::format("{} {} {} {}", large, large_unit, small, small_unit);
}

}  // namespace

Duration parse_duration(std::string_view text) {
  if (text == "0") {
    return {};
  }
  long double total = 0;
  std::string_view rest = text;
  do {
    const auto number = take_number(rest);
    const auto unit = take_unit(rest, time_units);
    if (!number || !unit) {
      throw refusal(text, "is not a duration; write a number and a unit, as in 90s, 1h30m or 7d");
    }
    total += *number * static_cast<long double>(*unit);
  } while (!rest.empty());
  if (total > static_cast<long double>(limits::duration.count())) {
    throw refusal(text, "is too long; the limit is " + spell_duration(limits::duration));
  }
  return Duration(std::llround(total));
}

std::uint64_t parse_size(std::string_view text) {
  std::string_view rest = text;
  const auto number = take_number(rest);
  const bool counts_bytes = rest.empty() && text.find('.') == std::string_view::npos;
  const auto unit = counts_bytes ? std::optional<std::uint64_t>(1) : take_unit(rest, size_units);
  if (!number || !unit || !rest.empty()) {
    throw refusal(text, "is not a size; write a number and a unit, as in 512KiB, 10MB or 2GiB");
  }
  const long double total = *number * static_cast<long double>(*unit);
  if (total > static_cast<long double>(limits::size)) {
    throw refusal(text, "is too large; the limit is " + spell_size(limits::size));
  }
  return static_cast<std::uint64_t>(std::llround(total));
}

std::string spell_duration(Duration duration) {
  return spell(static_cast<std::uint64_t>(std::max(duration, Duration{}).count()), time_units);
}

std::string spell_size(std::uint64_t bytes) { return spell(bytes, size_units); }

std::string describe_duration(Duration duration) {
  const auto exact = static_cast<std::uint64_t>(std::max(duration, Duration{}).count());
  const auto rounded_to = [exact](std::uint64_t unit) { return (exact + unit / 2) / unit; };
  if (exact < second) {
    return fmt::format("{} ms", exact);
  }
  if (const auto tenths = rounded_to(second / 10); tenths < 100 && tenths % 10 != 0) {
    return fmt::format("{}.{} s", tenths / 10, tenths % 10);
  }
  const auto seconds = rounded_to(second);
  if (seconds < 60) {
    return fmt::format("{} s", seconds);
  }
  if (seconds < hour / second) {
    return two_parts(seconds / 60, "min", seconds % 60, "s");
  }
  if (const auto minutes = rounded_to(minute); minutes < day / minute) {
    return two_parts(minutes / 60, "h", minutes % 60, "min");
  }
  const auto hours = rounded_to(hour);
  return two_parts(hours / 24, "d", hours % 24, "h");
}

std::string describe_size(std::uint64_t bytes) {
  if (bytes < kibibyte) {
    return fmt::format("{} B", bytes);
  }
  constexpr std::array units{"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  std::size_t unit = 0;
  double amount = static_cast<double>(bytes) / 1024;
  for (; std::round(amount) >= 1024; ++unit) {
    amount /= 1024;
  }
  return fmt::format("{:g} {}", amount < 100 ? std::round(amount * 10) / 10 : std::round(amount),
                     units.at(unit));
}

}  // namespace drover
