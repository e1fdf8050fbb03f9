#include "config/documents/tree_builder.hpp"

#include <fmt/core.h>

#include <utility>

#include "config/limits.hpp"
#include "config/wording.hpp"

namespace drover::document {

void TreeBuilder::key(const std::string& key, std::size_t line) {
  const auto [first, is_new] = open_.back().key_lines.emplace(key, line);
  if (!is_new) {
    source_.refuse(line, fmt::format("the key {} is already on line {}; keep one of the two",
                                     wording::quote(key), first->second));
  }
  next_.key = key;
  next_.key_line = line;
}

Value& TreeBuilder::add(Value::Kind kind, std::string text, std::size_t line) {
  if (++count_ > limits::document_values) {
    source_.refuse(line, fmt::format("there are more than {} values", limits::document_values));
  }
  Value& value = open_.empty() ? root_ : open_.back().value->children.emplace_back();
  value = std::exchange(next_, {});
  value.kind = kind;
  value.line = line;
  value.text = std::move(text);
  return value;
}

void TreeBuilder::open(Value::Kind kind, std::size_t line) {
  if (open_.size() == limits::document_depth) {
    source_.refuse(line,
                   fmt::format("lists and objects nest more than {} deep", limits::document_depth));
  }
  open_.push_back({&add(kind, {}, line)});
}

Value& TreeBuilder::close() {
  Value& value = *open_.back().value;
  open_.pop_back();
  return value;
}

bool TreeBuilder::awaits_key() const {
  return !open_.empty() && open_.back().value->kind == Value::Kind::object && next_.key_line == 0;
}

}  // namespace drover::document
