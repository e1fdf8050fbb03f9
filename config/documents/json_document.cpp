#include "config/documents/json_document.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "config/documents/text_file.hpp"
#include "config/documents/tree_builder.hpp"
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
  if (is_unexpected("','")) {
    return "a value is missing before ','; is there a comma too many?";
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

/// Where the string, comment or single character that starts `text` ends.
std::size_t token_size(std::string_view text) {
  if (text.starts_with('"')) {
    std::size_t end = 1;
    while (end < text.size() && text[end] != '"') {
      end += text[end] == '\\' ? 2U : 1U;
    }
    return end + 1;
  }
  if (text.starts_with("/*")) {
    return std::min(text.find("*/", 2), text.size()) + 2;
  }
  return text.starts_with("//") ? std::min(text.find('\n'), text.size()) : 1;
}

/// Blanks each comma between a value and a closing bracket, which the library would refuse.
std::string without_trailing_commas(std::string_view text) {
  std::string blanked(text);
  char previous = ',';
  std::optional<std::size_t> comma;
  for (std::size_t at = 0; at < text.size(); at += token_size(text.substr(at))) {
    const char first = text[at];
    if (std::string_view(" \t\r\n/").find(first) != std::string_view::npos) {
      continue;
    }
    if (comma && (first == ']' || first == '}')) {
      blanked[*comma] = ' ';
    }
    const bool follows_value = std::string_view("[{,:").find(previous) == std::string_view::npos;
    comma = first == ',' && follows_value ? std::optional(at) : std::nullopt;
    previous = first;
  }
  return blanked;
}

class JsonEvents final : public Json::json_sax_t {
 public:
  JsonEvents(const Source& source, const Progress& progress)
      : source_(source), progress_(progress), tree_(source) {}

  Value take() { return tree_.take(); }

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
    tree_.key(key, progress_.line);
    return true;
  }

  bool parse_error(std::size_t, const std::string& last_read,
                   const Json::exception& error) override {
    source_.refuse(progress_.line, "not valid JSON: " + explain(error, last_read));
  }

 private:
  bool add(Kind kind, std::string text = {}) {
    tree_.add(kind, std::move(text), progress_.line);
    return true;
  }

  bool open(Kind kind) {
    tree_.open(kind, progress_.line);
    return true;
  }

  bool close() {
    tree_.close();
    return true;
  }

  const Source& source_;
  const Progress& progress_;
  TreeBuilder tree_;
};

}  // namespace

Value parse_json(std::string_view text, const Source& source, std::size_t most_bytes) {
  check_size(text.size(), source, most_bytes);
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
  JsonEvents events(source, progress);
  const std::string strict = without_trailing_commas(text);
  Json::sax_parse(CountingIterator(strict.data(), progress),
                  CountingIterator(strict.data() + strict.size(), progress), &events,
                  Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return events.take();
}

}  // namespace drover::document
