#include "config/documents/document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>
#include <charconv>

#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover::document {
namespace {

using Kind = Value::Kind;
using wording::quote;

constexpr std::string_view an_object = "an object, in { }";

bool is_scalar(const Value& value) {
  return value.kind == Kind::text || value.kind == Kind::number || value.kind == Kind::boolean;
}

std::string describe(const Value& value) {
  if (is_scalar(value)) {
    return quote(value.text);
  }
  if (value.kind == Kind::null) {
    return "null";
  }
  return value.kind == Kind::list ? "a list" : "an object";
}

}  // namespace

void Source::refuse(std::size_t line, std::string_view fault) const {
  throw Error(Error::Kind::invalid, fmt::format("{}{}: {}", wording::escape(name),
                                                has_lines ? fmt::format(":{}", line) : "", fault));
}

const std::string& Field::text() const {
  if (!is_scalar(*value_)) {
    expected("text");
  }
  return value_->text;
}

bool Field::boolean() const {
  const std::string& word = value_->text;
  if (value_->kind != Kind::boolean && word != "true" && word != "false") {
    expected("true or false");
  }
  // YAML has several spellings of each.
  return boost::iequals(word, "true") || boost::iequals(word, "yes") || boost::iequals(word, "on");
}

std::int64_t Field::integer(std::int64_t least, std::int64_t most) const {
  const std::string& digits = value_->text;
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (error != std::errc{} || end != digits.data() + digits.size() || number < least ||
      number > most) {
    expected(fmt::format("a whole number from {} to {}", least, most));
  }
  return number;
}

Duration Field::duration() const {
  const std::string& written = text();
  const Duration duration = check([&] { return parse_duration(written); });
  if (duration == Duration{}) {
    expected("a duration above zero");
  }
  return duration;
}

std::uint64_t Field::size() const {
  const std::string& written = text();
  const std::uint64_t size = check([&] { return parse_size(written); });
  if (size == 0) {
    expected("a size above zero");
  }
  return size;
}

std::size_t Field::choice(const std::vector<std::string_view>& choices) const {
  const auto found = std::ranges::find(choices, text());
  if (found == choices.end()) {
    refuse(fmt::format("unknown value {}: {}", quote(text()), wording::suggest(text(), choices)));
  }
  return static_cast<std::size_t>(found - choices.begin());
}

std::vector<Field> Field::items(std::size_t most) const {
  const std::vector<Value>& values = children(Kind::list, "a list, in [ ]");
  if (values.size() > most) {
    refuse(fmt::format("the list has {} items, and the limit is {}", values.size(), most));
  }
  std::vector<Field> fields;
  fields.reserve(values.size());
  for (const Value& value : values) {
    fields.push_back(child(value, fmt::format("{}[{}]", path_, fields.size())));
  }
  return fields;
}

std::vector<Field> Field::members() const {
  std::vector<Field> fields;
  for (const Value& value : children(Kind::object, an_object)) {
    fields.push_back(member(value));
  }
  return fields;
}

void Field::allow_keys(const std::vector<std::string_view>& known) const {
  for (const Value& value : children(Kind::object, an_object)) {
    if (std::ranges::find(known, value.key) == known.end()) {
      refuse_at(value.key_line, fmt::format("unknown key {}: {}", quote(value.key),
                                            wording::suggest(value.key, known)));
    }
  }
}

std::optional<Field> Field::find(std::string_view key) const {
  const std::vector<Value>& values = children(Kind::object, an_object);
  const auto found = std::ranges::find(values, key, &Value::key);
  return found == values.end() ? std::nullopt : std::optional(member(*found));
}

Field Field::require(std::string_view key) const {
  std::optional<Field> found = find(key);
  if (!found) {
    refuse(fmt::format("the key {} is missing", quote(key)));
  }
  return std::move(*found);
}

Field Field::child(const Value& value, std::string path) const {
  Field field(value, *source_);
  field.path_ = std::move(path);
  return field;
}

Field Field::member(const Value& value) const {
  return child(value, path_.empty() ? value.key : path_ + "." + value.key);
}

const std::vector<Value>& Field::children(Kind kind, std::string_view wanted) const {
  if (value_->kind != kind) {
    expected(wanted);
  }
  return value_->children;
}

void Field::expected(std::string_view wanted) const {
  refuse(fmt::format("expected {}, but found {}", wanted, describe(*value_)));
}

void Field::refuse_at(std::size_t line, std::string_view fault) const {
  source_->refuse(line,
                  path_.empty() ? std::string(fault) : fmt::format("{}: {}", quote(path_), fault));
}

}  // namespace drover::document
