#include "tools/import/yaml.hpp"

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <nlohmann/json.hpp>

#include "config/wording.hpp"

namespace drover::import {
namespace {

using Json = nlohmann::ordered_json;

constexpr std::size_t flow_width = 80;

/// Any other key follows these, but for the last few.
constexpr auto first_keys = std::to_array<std::string_view>(
    {"name", "description", "source", "needs", "run_on", "when", "approval", "matrix", "exclude",
     "labels", "image", "workspace", "parameters", "tools", "secrets", "env"});
constexpr auto last_keys = std::to_array<std::string_view>(
    {"sh", "git", "steps", "stages", "finally", "tests", "allow_no_tests", "artifacts", "notify"});

std::ptrdiff_t rank_of(const std::string& key) {
  const auto last = std::ranges::find(last_keys, key);
  return std::ranges::find(first_keys, key) - first_keys.begin() +
         (last == last_keys.end() ? 0 : 1 + last - last_keys.begin());
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  return boost::split(lines, text, [](char letter) { return letter == '\n'; });
}

/// YAML takes three more characters for line ends, and refuses some others.
bool is_plain_line(const std::string& line) {
  return wording::is_printable(boost::erase_all_copy(line, "\t")) &&
         std::ranges::none_of(std::array{"\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff"},
                              [&](const char* odd) { return boost::contains(line, odd); });
}

bool needs_no_quotes(const std::string& text, bool is_in_flow) {
  return !text.empty() && is_plain_line(text) && text.find('\t') == std::string::npos &&
         std::string_view("-?:,[]{}#&*!|>'\"%@`~<= ").find(text.front()) == std::string::npos &&
         text.back() != ' ' && text.back() != ':' && !boost::contains(text, ": ") &&
         !boost::contains(text, " #") && !boost::iequals(text, "null") &&
         !(is_in_flow && text.find_first_of(",[]{}:?") != std::string::npos);
}

std::string scalar(const Json& value, bool is_in_flow) {
  if (!value.is_string()) {
    return value.dump();
  }
  const auto text = value.get<std::string>();
  if (needs_no_quotes(text, is_in_flow)) {
    return text;
  }
  if (is_plain_line(text) && text.find_first_of("\"\\") != std::string::npos &&
      text.find('\'') == std::string::npos) {
    return "'" + text + "'";
  }
  // JSON would spell a character beyond 16 bits as two, which YAML refuses.
  std::string quoted = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  for (const char* odd : {"\x7f", "\u0085", "\u2028", "\u2029", "\ufeff", "\ufffe", "\uffff"}) {
    boost::replace_all(quoted, odd, boost::erase_all_copy(Json(odd).dump(-1, ' ', true), "\""));
  }
  return quoted;
}

std::string flow(const Json& value) {
  if (!value.is_structured()) {
    return scalar(value, true);
  }
  std::vector<std::string> items;
  for (const auto& [key, item] : value.items()) {
    items.push_back((value.is_object() ? scalar(key, true) + ": " : "") + flow(item));
  }
  return (value.is_object() ? "{" : "[") + boost::join(items, ", ") +
         (value.is_object() ? "}" : "]");
}

/// A script may gain a last line end. Any other text must have one already.
bool suits_block(const std::string& key, const Json& value) {
  const std::string text = value.is_string() ? value.get<std::string>() : "";
  const bool is_script = key == "sh" && !needs_no_quotes(text, false) &&
                         text.find_first_of("\n\"'\\") != std::string::npos;
  return (is_script || text.ends_with('\n')) && !text.ends_with("\n\n") &&
         !text.starts_with('\n') && std::ranges::all_of(lines_of(text), is_plain_line);
}

class Writer {
 public:
  /// `lead` is what stands before its first key, in place of the indentation.
  void object(const Json& value, const std::string& indent, std::string lead, bool is_of_job) {
    std::vector<std::string> keys;
    for (const auto& [key, item] : value.items()) {
      keys.push_back(key);
    }
    if (is_of_job) {
      std::ranges::stable_sort(keys, {}, rank_of);
      if (std::erase(keys, "#") > 0) {
        text += as_comment(value.at("#"), lead.substr(0, lead.find('-')));
      }
    }
    for (const std::string& key : keys) {
      text += std::exchange(lead, indent) + scalar(key, false) + ":";
      member(is_of_job ? key : "", value.at(key), indent + "  ");
    }
  }

  std::string text;

 private:
  void member(const std::string& key, const Json& value, const std::string& indent) {
    const bool has_parts = key == "stages" || key == "steps" || key == "finally";
    if (suits_block(key, value)) {
      block(value, indent);
    } else if (!value.is_structured()) {
      text += " " + scalar(value, false) + "\n";
    } else if (!has_parts && key != "env" && key != "parameters" &&
               flow(value).size() <= flow_width) {
      text += " " + flow(value) + "\n";
    } else if (text += "\n"; value.is_object()) {
      object(value, indent, indent, false);
    } else {
      list(value, indent, has_parts, key == "stages" ? "\n" : "");
    }
  }

  void list(const Json& items, const std::string& indent, bool has_parts, const char* gap) {
    for (const Json& item : items) {
      text += &item == &items.front() ? "" : gap;
      if (has_parts) {
        object(item, indent + "  ", indent + "- ", true);
      } else {
        text += indent + "- " + flow(item) + "\n";
      }
    }
  }

  void block(std::string script, const std::string& indent) {
    text += script.starts_with(' ') || script.starts_with('\t') ? " |2\n" : " |\n";
    script.resize(script.size() - (script.ends_with('\n') ? 1 : 0));
    for (const std::string& line : lines_of(script)) {
      text += (line.empty() ? "" : indent + line) + "\n";
    }
  }
};

}  // namespace

std::string write_yaml(const Json& job) {
  Writer writer;
  writer.object(job, "", "", true);
  return std::move(writer.text);
}

std::string as_comment(const std::string& text, const std::string& indent) {
  // A statement's first line has lost its indentation, and its last mostly has the same.
  const std::size_t last = text.rfind('\n') + 1;
  const std::string own = text.substr(last, text.find_first_not_of(" \t", last) - last);
  std::string comment;
  for (const std::string& line : lines_of(boost::trim_right_copy(dedented(own + text)))) {
    const std::string shown = boost::replace_all_copy(line, "\t", "  ");
    comment += boost::trim_right_copy(
                   indent + "# " +
                   (is_plain_line(shown)
                        ? shown
                        : Json(shown).dump(-1, ' ', true, Json::error_handler_t::replace))) +
               "\n";
  }
  return comment;
}

std::string dedented(const std::string& text) {
  std::vector<std::string> lines = lines_of(text);
  std::size_t common = std::string::npos;
  for (const std::string& line : lines) {
    common = std::min(common, line.find_first_not_of(" \t"));
  }
  for (std::string& line : lines) {
    line.erase(0, common);
  }
  return boost::join(lines, "\n");
}

}  // namespace drover::import
