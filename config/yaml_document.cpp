#include "config/yaml_document.hpp"

#include <fmt/core.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <array>
#include <set>
#include <span>
#include <sstream>

#include "config/text_file.hpp"
#include "config/tree_builder.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover::document {
namespace {

using Kind = Value::Kind;
using YAML::anchor_t;
using YAML::Mark;

constexpr std::string_view plain_tag = "?";
constexpr std::string_view quoted_tag = "!";
constexpr std::string_view core_tags = "tag:yaml.org,2002:";
constexpr std::string_view merge_key = "<<";
constexpr std::array booleans{"true", "True", "TRUE", "false", "False", "FALSE",
                              "yes",  "Yes",  "YES",  "no",    "No",    "NO",
                              "on",   "On",   "ON",   "off",   "Off",   "OFF"};

std::size_t line_of(const Mark& mark) { return static_cast<std::size_t>(mark.line) + 1; }

/// The library reports a lone ! as it does quotes, so only the text can tell them apart.
bool has_tag(std::string_view text, const Mark& mark) {
  auto start = static_cast<std::size_t>(mark.pos);
  if (start < text.size() && text[start] == '&') {
    start = text.find_first_not_of(" \t\n", text.find_first_of(" \t\n", start));
  }
  return start < text.size() && text[start] == '!';
}

/// Replaces the member `<<` by those members of its objects whose keys are new.
void merge(Value& object, const Source& source) {
  const auto found = std::ranges::find(object.children, merge_key, &Value::key);
  if (found == object.children.end()) {
    return;
  }
  Value merged = std::move(*found);
  object.children.erase(found);
  std::set<std::string> keys;
  for (const Value& member : object.children) {
    keys.insert(member.key);
  }
  for (Value& other :
       merged.kind == Kind::list ? std::span(merged.children) : std::span(&merged, 1)) {
    if (other.kind != Kind::object) {
      source.refuse(merged.key_line, "<< takes an object, as in <<: *name, or a list of them");
    }
    for (Value& member : other.children) {
      if (keys.insert(member.key).second) {
        object.children.push_back(std::move(member));
      }
    }
  }
}

class YamlEvents final : public YAML::EventHandler {
 public:
  YamlEvents(std::string_view text, const Source& source, std::size_t most_bytes)
      : text_(text), source_(source), tree_(source), most_bytes_(most_bytes), bytes_(text.size()) {}

  Value take() { return tree_.take(); }
  /// Of the last key or value that was understood.
  std::size_t line() const { return line_; }

  void OnDocumentStart(const Mark& mark) override {
    if (std::exchange(has_begun_, true)) {
      source_.refuse(line_of(mark), "a second document begins here, and a file holds only one");
    }
  }
  void OnDocumentEnd() override {}

  /// A value that was left out has the mark of whatever follows it, so the last line serves.
  void OnNull(const Mark& mark, anchor_t anchor) override {
    if (tree_.awaits_key()) {
      source_.refuse(line_of(mark), "a key is missing, or is a null that needs quotes");
    }
    remember(anchor, tree_.add(Kind::null, {}, line_));
  }

  void OnScalar(const Mark& mark, const std::string& tag, anchor_t anchor,
                const std::string& text) override {
    arrive(mark, tag);
    if (!wording::is_utf8(text)) {  // The library turns \_ and \N into Latin-1.
      refuse(R"(write \_ as \u00a0, and \N as \u0085)");
    }
    const bool is_boolean = tag == plain_tag && std::ranges::count(booleans, text) > 0;
    const Value scalar{.kind = is_boolean ? Kind::boolean : Kind::text, .text = text};
    add_scalar(scalar);
    remember(anchor, scalar);
  }

  void OnAlias(const Mark& mark, anchor_t anchor) override {
    line_ = line_of(mark);
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      refuse("this alias is inside the value that it stands for");
    }
    repeat(found->second);
  }

  void OnSequenceStart(const Mark& mark, const std::string& tag, anchor_t anchor,
                       YAML::EmitterStyle::value) override {
    arrive(mark, tag);
    open(Kind::list, anchor);
  }
  void OnMapStart(const Mark& mark, const std::string& tag, anchor_t anchor,
                  YAML::EmitterStyle::value) override {
    arrive(mark, tag);
    open(Kind::object, anchor);
  }
  void OnSequenceEnd() override { close(); }
  void OnMapEnd() override { close(); }

 private:
  /// Ignoring a tag would turn the script `! grep TODO` into its opposite.
  void arrive(const Mark& mark, const std::string& tag) {
    line_ = line_of(mark);
    const bool is_untagged = tag == plain_tag || (tag == quoted_tag && !has_tag(text_, mark));
    if (!is_untagged && !tag.starts_with(core_tags)) {
      refuse("YAML takes a leading ! for a tag; if this is text, put all of it in quotes");
    }
    if (tag.ends_with(":binary")) {
      refuse("a value can't be !!binary; write it as text");
    }
  }

  void add_scalar(const Value& scalar) {
    if (tree_.awaits_key()) {
      tree_.key(scalar.text, line_);
    } else {
      tree_.add(scalar.kind, scalar.text, line_);
    }
  }

  void open(Kind kind, anchor_t anchor) {
    if (tree_.awaits_key()) {
      refuse("a list or an object can't be a key; if this is text, put all of it in quotes");
    }
    tree_.open(kind, line_);
    open_anchors_.push_back(anchor);
  }

  void close() {
    Value& value = tree_.close();
    merge(value, source_);
    remember(open_anchors_.back(), value);
    open_anchors_.pop_back();
  }

  void remember(anchor_t anchor, const Value& value) {
    if (anchor != YAML::NullAnchor) {
      anchors_[anchor] = value;
    }
  }

  /// Writes an alias out, under the same limits as if it had been typed here.
  // NOLINTNEXTLINE(misc-no-recursion): a document's depth is limited.
  void repeat(const Value& value) {
    bytes_ += value.key.size() + value.text.size();
    if (bytes_ > most_bytes_) {
      refuse(fmt::format("with its aliases written out, the file is larger than the limit of {}",
                         describe_size(most_bytes_)));
    }
    if (value.kind != Kind::list && value.kind != Kind::object) {
      add_scalar(value);
      return;
    }
    open(value.kind, YAML::NullAnchor);
    for (const Value& child : value.children) {
      if (value.kind == Kind::object) {
        tree_.key(child.key, line_);
      }
      repeat(child);
    }
    close();
  }

  [[noreturn]] void refuse(std::string_view fault) const { source_.refuse(line_, fault); }

  std::string_view text_;
  const Source& source_;
  TreeBuilder tree_;
  std::size_t most_bytes_;
  std::size_t bytes_;
  std::size_t line_ = 1;
  bool has_begun_ = false;
  std::map<anchor_t, Value> anchors_;
  std::vector<anchor_t> open_anchors_;
};

bool is_indented_by_tab(std::string_view text, const Mark& mark) {
  const std::size_t start = text.substr(0, static_cast<std::size_t>(mark.pos)).rfind('\n') + 1;
  return text.find('\t', start) < text.find_first_not_of(" \t", start);
}

std::string explain(const YAML::Exception& error, std::string_view text) {
  namespace said = YAML::ErrorMsg;
  if (error.msg == said::DOC_IN_SCALAR || error.msg == said::EOF_IN_SCALAR) {
    return "a quote that opens here, or soon after, is never closed";
  }
  if (error.msg.starts_with(said::INVALID_ESCAPE) || error.msg.starts_with(said::INVALID_UNICODE)) {
    return "a backslash in double quotes starts no valid escape; single quotes keep it as it is";
  }
  if (is_indented_by_tab(text, error.mark)) {
    return "this line is indented with a tab; use spaces";
  }
  if (error.msg.starts_with(said::UNKNOWN_ANCHOR) || error.msg == said::ALIAS_NOT_FOUND) {
    return "a leading * makes an alias, and there is no such anchor; put a pattern in quotes";
  }
  if (error.msg == said::UNKNOWN_TOKEN) {
    return "only text in quotes can start with `, @ or %";
  }
  if (error.msg == said::MAP_VALUE) {
    return R"(unexpected ":"; check the indentation, and put text that holds ": " in quotes)";
  }
  if (error.msg == said::END_OF_MAP || error.msg == said::END_OF_SEQ) {
    return "check the indentation, and that quotes enclose the whole of a value";
  }
  if (error.msg == said::END_OF_MAP_FLOW || error.msg == said::END_OF_SEQ_FLOW) {
    return "is a comma, or a closing } or ], missing?";
  }
  constexpr std::size_t longest = 80;
  return wording::escape(error.msg.substr(0, longest));
}

/// Text from a web page has them where YAML needs spaces, and nobody can see that.
void blame_no_break_space(std::string_view text, const Source& source) {
  const std::size_t found =
      std::min({text.find(":\u00a0"), text.find("-\u00a0"), text.find("\n\u00a0")});
  if (found != std::string_view::npos) {
    const auto line_feeds = std::ranges::count(text.substr(0, found + 1), '\n');
    source.refuse(static_cast<std::size_t>(line_feeds) + 1,
                  "not valid YAML: there is a no-break space; type a plain one");
  }
}

/// YAML forbids them, and the library takes one of them for the end of a scalar.
void refuse_control_characters(std::string_view text, const Source& source) {
  std::size_t line = 1;
  for (const char byte : text) {
    if (byte == '\n') {
      ++line;
    } else if (static_cast<unsigned char>(byte) < ' ' && byte != '\t') {
      source.refuse(line, fmt::format("there is a control character; write {} in double quotes",
                                      wording::quote({&byte, 1})));
    }
  }
}

}  // namespace

Value parse_yaml(std::string_view text, const Source& source, std::size_t most_bytes) {
  check_size(text.size(), source, most_bytes);
  refuse_control_characters(text, source);
  // Without the mark of a document's end, the library lets an open quote swallow the file's rest.
  const std::string ended = fmt::format("{}{}...\n", text, text.ends_with('\n') ? "" : "\n");
  std::istringstream stream(ended);
  YamlEvents events(text, source, most_bytes);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    const auto stop = static_cast<std::size_t>(error.mark.pos);
    blame_no_break_space(text.substr(0, text.find('\n', stop)), source);
    source.refuse(stop >= text.size() ? events.line() : line_of(error.mark),
                  "not valid YAML: " + explain(error, text));
  }
  return events.take();
}

}  // namespace drover::document
