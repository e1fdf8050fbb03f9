// Grows a document from a parser's events, and holds every syntax to the same limits.
#pragma once

#include <map>

#include "config/documents/document.hpp"

namespace drover::document {

/// Throws Error for a repeated key, too many values, or too deep a nest.
class TreeBuilder {
 public:
  explicit TreeBuilder(const Source& source) : source_(source) {}

  /// Names the value that comes next.
  void key(const std::string& key, std::size_t line);
  /// The result stays put until its parent gets another child.
  Value& add(Value::Kind kind, std::string text, std::size_t line);
  void open(Value::Kind kind, std::size_t line);
  Value& close();

  bool awaits_key() const;
  Value take() { return std::move(root_); }

 private:
  struct Container {
    Value* value;
    std::map<std::string, std::size_t> key_lines;
  };

  const Source& source_;
  Value root_;
  Value next_;  ///< Holds a key until its value comes.
  std::vector<Container> open_;
  std::size_t count_ = 0;
};

}  // namespace drover::document
