#include "config/json_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover::document {
namespace {

using Json = nlohmann::json;
using Kind = Value::Kind;

/// How far the parser has read, which its events don't say.
struct Progress {
  std::size_t line = 1;  ///< Of the last character but a line feed: a number's end is read ahead.
  std::size_t line_feeds = 0;
};

class CountingIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = char;
  using difference_type = std::ptrdiff_t;
  using pointer = const char*;
  using reference = const char&;

  CountingIterator(pointer next, Progress& progress) : next_(next), progress_(&progress) {}

  reference operator*() const { return *next_; }
  CountingIterator& operator++() {
    if (*next_++ == '\n') {
      ++progress_->line_feeds;
    } else {
      progress_->line = progress_->line_feeds + 1;
    }
    return *this;
  }
  bool operator==(const CountingIterator&) const = default;

 private:
  pointer next_;
  Progress* progress_;
};

/// The library says "[json.exception...] ... - WHAT; last read: '...'; expected ...", where the
/// last read can be the whole file.
std::string explain(const Json::exception& error, const std::string& last_read) {
  std::string_view message = error.what();
  const auto dash = message.find(" - ");
  message.remove_prefix(dash == std::string_view::npos ? message.find("] ") + 2 : dash + 3);

  const auto is_unexpected = [&](std::string_view token) {
    return message.starts_with(fmt::format("unexpected {}", token));
  };
  if (is_unexpected("end of input")) {
    return "the file ends too soon; is a closing } or ] missing?";
  }
  if (message.starts_with("unexpected '}'; expected string") ||
      message.starts_with("unexpected ']'; expected '[', '{'")) {
    return fmt::format("a value is missing before {}; is there a comma too many?",
                       message.substr(message.find('\''), 3));
  }
  if ((message.ends_with("expected ']'") || message.ends_with("expected '}'")) &&
      (is_unexpected("string") || is_unexpected("number") || is_unexpected("'{'") ||
       is_unexpected("'['"))) {
    return fmt::format("{}; is a comma missing before it?", message.substr(0, message.find(';')));
  }
  constexpr std::size_t context = 30;
  const std::string near = last_read.substr(std::max(last_read.size(), context) - context);
  const auto end = std::min(message.find("; last read"), message.find(" parsing '"));
  return message.starts_with("unexpected")
             ? std::string(message)
             : fmt::format("{}, at {}", message.substr(0, end), wording::quote(near));
}

class TreeBuilder final : public Json::json_sax_t {
 public:
  TreeBuilder(const Source& source, const Progress& progress)
      : source_(source), progress_(progress) {}

  Value take() { return std::move(root_); }

  bool null() override { return add(Kind::null); }
  bool boolean(bool value) override { return add(Kind::boolean, value ? "true" : "false"); }
  bool number_integer(std::int64_t value) override {
    return add(Kind::number, std::to_string(value));
  }
  bool number_unsigned(std::uint64_t value) override {
    return add(Kind::number, std::to_string(value));
  }
  bool number_float(double, const std::string& written) override {
    return add(Kind::number, written);
  }
  bool string(std::string& value) override { return add(Kind::text, value); }
  bool binary(Json::binary_t&) override { return false; }  // Only binary formats have these.
  bool start_object(std::size_t) override { return open(Kind::object); }
  bool end_object() override { return close(); }
  bool start_array(std::size_t) override { return open(Kind::list); }
  bool end_array() override { return close(); }

  bool key(std::string& key) override {
    const auto [first, is_new] = open_.back().key_lines.emplace(key, progress_.line);
    if (!is_new) {
      refuse(fmt::format("the key {} is already on line {}; keep one of the two",
                         wording::quote(key), first->second));
    }
    next_.key = key;
    next_.key_line = progress_.line;
    return true;
  }

  bool parse_error(std::size_t, const std::string& last_read,
                   const Json::exception& error) override {
    refuse("not valid JSON: " + explain(error, last_read));
  }

 private:
  struct Container {
    Value* value;  ///< Stays put, because its parent gets no other child until it is closed.
    std::map<std::string, std::size_t> key_lines;
  };

  Value& place(Kind kind, std::string text) {
    if (++count_ > limits::document_values) {
      refuse(fmt::format("there are more than {} values", limits::document_values));
    }
    Value& value = open_.empty() ? root_ : open_.back().value->children.emplace_back();
    value = std::exchange(next_, {});
    value.kind = kind;
    value.line = progress_.line;
    value.text = std::move(text);
    return value;
  }

  bool add(Kind kind, std::string text = {}) {
    place(kind, std::move(text));
    return true;
  }

  bool open(Kind kind) {
    if (open_.size() == limits::document_depth) {
      refuse(fmt::format("lists and objects nest more than {} deep", limits::document_depth));
    }
    open_.push_back({&place(kind, {})});
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  [[noreturn]] void refuse(std::string_view fault) const { source_.refuse(progress_.line, fault); }

  const Source& source_;
  const Progress& progress_;
  Value root_;
  Value next_;  ///< Holds a key until its value comes.
  std::vector<Container> open_;
  std::size_t count_ = 0;
};

}  // namespace

Value parse_json(std::string_view text, const Source& source, std::size_t most_bytes) {
  if (text.size() > most_bytes) {
    throw Error(Error::Kind::too_large,
                fmt::format("{} is larger than the limit of {}", wording::escape(source.name),
                            describe_size(most_bytes)));
  }
  if (text.find_first_not_of(" \t\r\n") == std::string_view::npos) {
    source.refuse(1, "it is empty");
  }
  // The parser would take a NUL for the end, and ignore the rest.
  if (const auto nul = text.find('\0'); nul != std::string_view::npos) {
    const auto line_feeds = std::ranges::count(text.substr(0, nul), '\n');
    source.refuse(static_cast<std::size_t>(line_feeds) + 1,
                  "there is a NUL byte; save the file as UTF-8 text");
  }
  Progress progress;
  TreeBuilder builder(source, progress);
  Json::sax_parse(CountingIterator(text.begin(), progress),
                  CountingIterator(text.end(), progress), &builder,
                  Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return builder.take();
}

}  // namespace drover::document
