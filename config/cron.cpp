#include "config/cron.hpp"

#include <fmt/core.h>

#include <array>
#include <charconv>
#include <iterator>
#include <sstream>

#include "config/name_hash.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Values = CronLine::Values;

struct Range {
  unsigned first = 0;
  unsigned last = 0;
};

struct Column {
  std::string_view name;
  Range all;
  Range hashed;  ///< A bare H picks only days that every month has, and has one Sunday to pick.
};

constexpr Column minute_column{"minute", {0, 59}, {0, 59}};
constexpr Column hour_column{"hour", {0, 23}, {0, 23}};
constexpr Column day_column{"day of the month", {1, 31}, {1, 28}};
constexpr Column month_column{"month", {1, 12}, {1, 12}};
constexpr Column weekday_column{"day of the week", {0, 7}, {0, 6}};

constexpr std::array<std::pair<std::string_view, std::string_view>, 7> aliases{
    {{"@hourly", "H * * * *"},
     {"@daily", "H H * * *"},
     {"@midnight", "H H(0-2) * * *"},
     {"@weekly", "H H * * H"},
     {"@monthly", "H H H * *"},
     {"@yearly", "H H H H *"},
     {"@annually", "H H H H *"}}};

/// Reads one field: terms between commas.
class FieldParser {
 public:
  FieldParser(std::string_view text, const Column& column, NameHash& hash)
      : text_(text), rest_(text), column_(column), hash_(hash) {}

  Values parse() {
    Values values = term();
    while (take(',')) {
      values |= term();
    }
    expect(rest_.empty());
    return values;
  }

 private:
  Values term() {
    if (take('*')) {
      return every(step(), column_.all);
    }
    if (take('H')) {
      return hashed(take('(') ? bracketed_range() : column_.hashed);
    }
    const unsigned first = value();
    if (!take('-')) {
      return Values().set(first);
    }
    const Range range = range_from(first);
    return every(step(), range);
  }

  Values hashed(Range range) {
    const unsigned width = range.last - range.first + 1;
    const unsigned stride = step();
    if (stride > width) {
      fail(fmt::format("has a step of {}, and only {} values to pick from", stride, width));
    }
    return stride == 1 ? Values().set(range.first + hash_.next_below(width))
                       : every(stride, {range.first + hash_.next_below(stride), range.last});
  }

  static Values every(unsigned stride, Range range) {
    Values values;
    for (std::size_t value = range.first; value <= range.last; value += stride) {
      values.set(value);
    }
    return values;
  }

  Range bracketed_range() {
    const unsigned first = value();
    expect(take('-'));
    const Range range = range_from(first);
    expect(take(')'));
    return range;
  }

  Range range_from(unsigned first) {
    const unsigned last = value();
    if (last < first) {
      fail(fmt::format("runs backwards; write {}-{},{}-{} to go round", first, column_.all.last,
                       column_.all.first, last));
    }
    return {first, last};
  }

  unsigned step() {
    const unsigned stride = take('/') ? number() : 1;
    if (stride == 0) {
      fail("has a step of 0");
    }
    return stride;
  }

  unsigned value() {
    const unsigned found = number();
    if (found < column_.all.first || found > column_.all.last) {
      fail(fmt::format("must be from {} to {}", column_.all.first, column_.all.last));
    }
    return found;
  }

  unsigned number() {
    unsigned found = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), found);
    expect(error == std::errc());
    rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
    return found;
  }

  bool take(char sign) {
    const bool is_next = rest_.starts_with(sign);
    rest_.remove_prefix(is_next ? 1 : 0);
    return is_next;
  }

  void expect(bool holds) const {
    if (!holds) {
      fail("must be made of numbers, as in 5, 1-5, 1,3, *, */2, 1-5/2, H, H/2 or H(1-5)");
    }
  }

  [[noreturn]] void fail(std::string_view fault) const {
    refuse(fmt::format("the {} {} {}", column_.name, wording::quote(text_), fault));
  }

  std::string_view text_;
  std::string_view rest_;
  Column column_;
  NameHash& hash_;
};

std::vector<std::string> words_of(std::string_view line) {
  std::istringstream stream{std::string(line)};
  return {std::istream_iterator<std::string>(stream), {}};
}

std::string_view expand(std::string_view alias) {
  std::vector<std::string_view> known;
  for (const auto& [name, fields] : aliases) {
    if (name == alias) {
      return fields;
    }
    known.push_back(name);
  }
  refuse(fmt::format("there is no such alias; {}", wording::suggest(alias, known)));
}

bool has_date(const CronLine& line, cctz::civil_day date) {
  return line.months[static_cast<std::size_t>(date.month())] &&
         line.days[static_cast<std::size_t>(date.day())];
}

/// Every date falls on every day of the week in time, so one leap year tells.
bool can_match(const CronLine& line) {
  for (cctz::civil_day date(2000, 1, 1); date.year() == 2000; ++date) {
    if (has_date(line, date)) {
      return true;
    }
  }
  return false;
}

CronLine parse_line(std::vector<std::string> words, NameHash& hash) {
  if (words.size() == 1 && words[0].starts_with('@')) {
    words = words_of(expand(words[0]));
  }
  if (words.size() != 5) {
    refuse(fmt::format("a line has 5 fields (minute, hour, day, month, day of the week), not {}",
                       words.size()));
  }
  const auto field = [&](std::size_t index, const Column& column) {
    return FieldParser(words[index], column, hash).parse();
  };
  CronLine line{field(0, minute_column), field(1, hour_column), field(2, day_column),
                field(3, month_column), field(4, weekday_column)};
  if (line.weekdays[7]) {
    line.weekdays.reset(7).set(0);
  }
  if (!can_match(line)) {
    refuse("it can never fire, because none of its months has such a day");
  }
  return line;
}

std::size_t weekday_of(cctz::civil_day date) {
  return (static_cast<std::size_t>(cctz::get_weekday(date)) + 1) % 7;  // cctz begins on Monday.
}

}  // namespace

cctz::civil_minute CronLine::next_after(cctz::civil_minute time) const {
  for (++time;;) {
    const cctz::civil_day date(time);
    if (!has_date(*this, date) || !weekdays[weekday_of(date)]) {
      time = date + 1;
    } else if (!hours[static_cast<std::size_t>(time.hour())]) {
      time = cctz::civil_hour(time) + 1;
    } else if (!minutes[static_cast<std::size_t>(time.minute())]) {
      ++time;
    } else {
      return time;
    }
  }
}

Cron Cron::parse(std::string_view text, std::string_view job) {
  Cron cron;
  NameHash hash(job);
  std::istringstream stream{std::string(text)};
  for (std::string line; std::getline(stream, line);) {
    const std::vector<std::string> words = words_of(line);
    if (words.empty() || words[0].starts_with('#')) {
      continue;
    }
    try {
      if (!words[0].starts_with("TZ=")) {
        cron.lines.push_back(parse_line(words, hash));
      } else if (cron.lines.empty() && cron.time_zone.empty() && words.size() == 1) {
        cron.time_zone = words[0].substr(3);
      } else {
        refuse("TZ= must come first, once, and on a line of its own");
      }
    } catch (const Error& error) {
      refuse(fmt::format("in {}, {}", wording::quote(line), error.what()));
    }
  }
  if (cron.lines.empty()) {
    refuse(R"(it can never fire, because it has no line such as "H 2 * * *")");
  }
  return cron;
}

}  // namespace drover
