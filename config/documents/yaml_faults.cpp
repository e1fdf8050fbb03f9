#include "config/documents/yaml_faults.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace drover::document {
namespace {

constexpr auto nowhere = std::string_view::npos;

struct Advice {
  std::string_view clue;  ///< A part of the library's own message.
  std::string_view text;
  bool blames_start = false;  ///< Of what was being read, and not the place where reading stopped.
};

constexpr auto advice = std::to_array<Advice>({
    {"scanning a quoted scalar", "a quote that opens here, or soon after, is never closed", true},
    {"parsing a quoted scalar",
     "a backslash in double quotes starts no valid escape; single quotes keep it as it is"},
    {"cannot start any token", "only text in quotes can start with `, @ or %"},
    {"mapping values are not allowed",
     R"(unexpected ":"; check the indentation, and put text that holds ": " in quotes)"},
    {"simple key", R"(check the indentation, and that ": " follows a key)", true},
    {"scanning a block scalar", "after | or >, the text begins on the next line"},
    {"a flow", "is a comma, or a closing } or ], missing? Put text that holds one in quotes"},
    {"", "check the indentation, and that quotes enclose the whole of a value"},
});

std::size_t line_at(std::string_view text, std::size_t offset) {
  return static_cast<std::size_t>(std::ranges::count(text.substr(0, offset), '\n')) + 1;
}

/// Empty past the text's end.
std::string_view from_line(std::string_view text, std::size_t line) {
  for (; line > 1 && !text.empty(); --line) {
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  }
  return text;
}

[[noreturn]] void refuse_character(const Source& source, std::size_t line, int code) {
  source.refuse(
      line, fmt::format(R"(there is a control character; write \u{:04x} in double quotes)", code));
}

/// Text from a web page has them where YAML needs spaces, and nobody can see that.
void blame_no_break_space(std::string_view text, std::size_t last_line, const Source& source) {
  const std::size_t found =
      std::min({text.find(":\u00a0"), text.find("-\u00a0"), text.find("\n\u00a0")});
  if (found != nowhere && line_at(text, found + 1) <= last_line) {
    source.refuse(line_at(text, found + 1),
                  "not valid YAML: there is a no-break space; type a plain one");
  }
}

}  // namespace

void refuse_yaml_traps(std::string_view text, const Source& source) {
  // The library takes each for a line's end, as YAML did before 1.2.
  for (const auto& [spelling, code] :
       {std::pair{"\r", 0x0d}, {"\u0085", 0x85}, {"\u2028", 0x2028}, {"\u2029", 0x2029}}) {
    if (const std::size_t found = text.find(spelling); found != nowhere) {
      refuse_character(source, line_at(text, found), code);
    }
  }
  // It compares each of these with all the others, and copies its text into every use.
  if (const std::size_t found = fmt::format("\n{}", text).find("\n%TAG"); found != nowhere) {
    source.refuse(line_at(text, found), "no tag has a meaning here; remove this %TAG");
  }
}

void refuse_yaml_syntax(const yaml_parser_t& parser, std::string_view text, const Source& source) {
  if (parser.error == YAML_MEMORY_ERROR) {
    throw std::bad_alloc();
  }
  if (parser.error == YAML_READER_ERROR) {  // The text was decoded, so its encoding is right.
    refuse_character(source, line_at(text, parser.problem_offset), parser.problem_value);
  }
  const std::size_t stop = parser.problem_mark.line + 1;
  blame_no_break_space(text, stop, source);

  const std::string said =
      fmt::format("{} {}", parser.context != nullptr ? parser.context : "", parser.problem);
  const Advice& best = *std::ranges::find_if(
      advice, [&](const Advice& other) { return said.find(other.clue) != nowhere; });
  const std::string_view rest = from_line(text, stop);
  const std::string_view line = rest.substr(0, rest.find('\n'));
  if (best.blames_start || rest.empty()) {
    source.refuse(parser.context_mark.line + 1, fmt::format("not valid YAML: {}", best.text));
  }
  if (line.find('\t') < line.find_first_not_of(" \t-")) {
    source.refuse(stop, "not valid YAML: this line is indented with a tab; use spaces");
  }
  if (said.find("an alias") != nowhere) {
    source.refuse(stop, stray_alias);
  }
  if (line.find(": !") != nowhere || line.find("- !") != nowhere) {  // As in `labels: !arm && x`.
    source.refuse(stop, stray_tag);
  }
  source.refuse(stop, fmt::format("not valid YAML: {}", best.text));
}

}  // namespace drover::document
