// Writes the picked part of a value as JSON, a step at a time. It holds only the objects and lists
// that it is inside, so the text may be of any length.
#pragma once

#include "tools/jenkins/exported.hpp"
#include "tools/jenkins/tree.hpp"

namespace drover::jenkins {

struct Selection {
  const Tree* tree = nullptr;  ///< Must outlive the writer.
  std::uint64_t levels = 0;    ///< Of objects that show their details. A tree overrides it.
};

/// An object's properties are computed and written in the order of their names.
class Writer {
 public:
  Writer(const Value& value, Selection selection, bool is_pretty);

  bool is_done() const { return open_.empty(); }
  /// Writes one scalar or bracket, with the name and punctuation before it. False if it was
  /// a closing bracket, and so no further value.
  bool step();
  /// What has been written since the last call.
  std::string take();
  std::size_t size() const { return text_.size(); }

 private:
  struct Member {
    std::string_view name;  ///< Empty in a list.
    Value value;
    Selection selection;
  };
  /// An object or a list that has begun.
  struct Level {
    std::function<std::optional<Member>()> next;
    char closer;
    bool is_empty = true;
  };

  void begin(const Value& value, Selection selection);
  void begin_list(Value::Sequence elements, std::uint64_t size, Selection selection);
  void begin_object(const Object& object, Selection selection);
  void break_line();

  bool is_pretty_;
  std::vector<Level> open_;
  std::string text_;
};

}  // namespace drover::jenkins
