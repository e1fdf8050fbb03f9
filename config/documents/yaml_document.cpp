// libyaml looks no further ahead than a key can be long, so a text is refused where it passes a
// limit, and what follows costs nothing.
#include "config/documents/yaml_document.hpp"

#include <fmt/core.h>
#include <yaml.h>

#include <algorithm>
#include <array>
#include <deque>
#include <span>
#include <unordered_set>
#include <utility>

#include "config/documents/text_file.hpp"
#include "config/documents/tree_builder.hpp"
#include "config/documents/yaml_faults.hpp"
#include "config/units.hpp"

namespace drover::document {
namespace {

using Kind = Value::Kind;

constexpr std::string_view core_tags = "tag:yaml.org,2002:";
constexpr std::string_view merge_key = "<<";
constexpr std::array nulls{"", "~", "null", "Null", "NULL"};
constexpr std::array booleans{"true", "True", "TRUE", "false", "False", "FALSE",
                              "yes",  "Yes",  "YES",  "no",    "No",    "NO",
                              "on",   "On",   "ON",   "off",   "Off",   "OFF"};

const char* as_text(const yaml_char_t* text) { return reinterpret_cast<const char*>(text); }

class Parser {
 public:
  Parser(std::string_view text, const Source& source) : text_(text), source_(source) {
    if (yaml_parser_initialize(&parser_) == 0) {
      throw std::bad_alloc();
    }
    yaml_parser_set_encoding(&parser_, YAML_UTF8_ENCODING);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const yaml_char_t*>(text.data()),
                                 text.size());
  }
  Parser(const Parser&) = delete;
  Parser& operator=(const Parser&) = delete;
  ~Parser() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  /// Lasts until the next call. Null at the end.
  const yaml_event_t* next() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) {
      refuse_yaml_syntax(parser_, text_, source_);
    }
    return event_.type == YAML_STREAM_END_EVENT ? nullptr : &event_;
  }

 private:
  std::string_view text_;
  const Source& source_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
};

/// A scalar, the start of a list or an object, or else, without a kind, the end of one.
struct Piece {
  std::optional<Kind> kind;
  std::string text;

  bool opens() const { return kind == Kind::list || kind == Kind::object; }
};

Piece scalar_in(const yaml_event_t& event) {
  const auto& scalar = event.data.scalar;
  const std::string text(as_text(scalar.value), scalar.length);
  const bool is_bare = scalar.style == YAML_PLAIN_SCALAR_STYLE && scalar.tag == nullptr;
  if (is_bare && std::ranges::count(nulls, text) > 0) {
    return {Kind::null};
  }
  return {is_bare && std::ranges::count(booleans, text) > 0 ? Kind::boolean : Kind::text, text};
}

/// Replaces the member `<<` by those members of its objects whose keys are new.
void merge(Value& object, const Source& source) {
  const auto found = std::ranges::find(object.children, merge_key, &Value::key);
  if (found == object.children.end()) {
    return;
  }
  Value merged = std::move(*found);
  object.children.erase(found);
  std::unordered_set<std::string> keys;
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

class YamlEvents {
 public:
  YamlEvents(const Source& source, std::size_t bytes, std::size_t most_bytes)
      : source_(source), tree_(source), bytes_(bytes), most_bytes_(most_bytes) {}

  Value take() { return tree_.take(); }

  void handle(const yaml_event_t& event) {
    line_ = event.start_mark.line + 1;
    const auto& data = event.data;
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT:
        if (std::exchange(has_begun_, true)) {
          refuse("a second document begins here, and a file holds only one");
        }
        return;
      case YAML_SCALAR_EVENT:
        return begin(scalar_in(event), data.scalar.anchor, data.scalar.tag);
      case YAML_SEQUENCE_START_EVENT:
        return begin({Kind::list}, data.sequence_start.anchor, data.sequence_start.tag);
      case YAML_MAPPING_START_EVENT:
        return begin({Kind::object}, data.mapping_start.anchor, data.mapping_start.tag);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        return add({});
      case YAML_ALIAS_EVENT:
        return repeat(as_text(data.alias.anchor));
      default:
        return;
    }
  }

 private:
  void begin(const Piece& piece, const yaml_char_t* anchor, const yaml_char_t* tag) {
    if (tag != nullptr) {
      check_tag(as_text(tag));
    }
    if (anchor != nullptr) {
      anchors_[as_text(anchor)] = pieces_.size();
    }
    add(piece);
  }

  /// Ignoring a tag would turn the script `! grep TODO` into its opposite.
  void check_tag(std::string_view tag) const {
    if (!tag.starts_with(core_tags)) {
      refuse(stray_tag);
    }
    if (tag.ends_with(":binary")) {
      refuse("a value can't be !!binary; write it as text");
    }
  }

  void add(const Piece& piece) {
    if (!piece.kind) {
      merge(tree_.close(), source_);
    } else if (tree_.awaits_key()) {
      add_key(piece);
    } else if (piece.opens()) {
      tree_.open(*piece.kind, line_);
    } else {
      tree_.add(*piece.kind, piece.text, line_);
    }
    if (!anchors_.empty()) {
      pieces_.push_back(piece);
    }
  }

  void add_key(const Piece& piece) {
    if (piece.opens()) {
      refuse("a list or an object can't be a key; if this is text, put all of it in quotes");
    }
    if (piece.kind == Kind::null) {
      refuse("a key is missing, or is a null that needs quotes");
    }
    tree_.key(piece.text, line_);
  }

  /// Writes an alias out, under the same limits as if it had been typed here.
  void repeat(const std::string& anchor) {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      refuse(stray_alias);
    }
    int depth = 0;
    for (std::size_t index = found->second, end = pieces_.size(); index < end; ++index) {
      const Piece& piece = pieces_[index];
      bytes_ += piece.text.size();
      if (bytes_ > most_bytes_) {
        refuse(fmt::format("with its aliases written out, the file is larger than the limit of {}",
                           describe_size(most_bytes_)));
      }
      add(piece);
      depth += piece.opens() ? 1 : 0;
      depth -= piece.kind ? 0 : 1;
      if (depth == 0) {
        return;
      }
    }
    refuse("this alias is inside the value that it stands for");
  }

  [[noreturn]] void refuse(std::string_view fault) const { source_.refuse(line_, fault); }

  const Source& source_;
  TreeBuilder tree_;
  std::size_t bytes_;
  std::size_t most_bytes_;
  std::size_t line_ = 1;
  bool has_begun_ = false;
  /// All since the first anchor, once however anchors nest. A deque's elements stay put.
  std::deque<Piece> pieces_;
  std::map<std::string, std::size_t> anchors_;  ///< Where each one's pieces begin.
};

}  // namespace

Value parse_yaml(std::string_view text, const Source& source, std::size_t most_bytes) {
  check_size(text.size(), source, most_bytes);
  refuse_yaml_traps(text, source);
  Parser parser(text.empty() ? "\n" : text, source);  // The library takes no null pointer.
  YamlEvents events(source, text.size(), most_bytes);
  while (const yaml_event_t* event = parser.next()) {
    events.handle(*event);
  }
  return events.take();
}

}  // namespace drover::document
