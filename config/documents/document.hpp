// A file that people wrote, as a tree that remembers its lines. A syntax
// (config/documents/json_document.hpp) builds the tree, and a schema (config/jobs/job_schema.hpp)
// reads it through Field, so that every refusal has one form: `FILE:LINE: KEY: what is wrong`.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "messages/ids.hpp"
#include "messages/result.hpp"

namespace drover::document {

struct Value {
  enum class Kind : std::uint8_t { null, boolean, number, text, list, object };

  Kind kind = Kind::null;
  std::size_t line = 0;
  std::string text;             ///< A scalar as it was written, so that 1.10 stays 1.10.
  std::vector<Value> children;  ///< A list's items or an object's members, in order.
  std::string key;              ///< If it is a member.
  std::size_t key_line = 0;
};

/// Where a document came from.
struct Source {
  std::string name;
  bool has_lines = true;  ///< False where a program wrote it all on one.

  [[noreturn]] void refuse(std::size_t line, std::string_view fault) const;
};

/// One value and the way to it. Each reader throws Error if the value isn't what it asks for.
/// The tree and the source must outlive it.
class Field {
 public:
  Field(const Value& root, const Source& source) : value_(&root), source_(&source) {}

  /// Any scalar but null, as it was written.
  const std::string& text() const;
  bool boolean() const;
  std::int64_t integer(std::int64_t least, std::int64_t most) const;
  /// Above zero, as is a size.
  Duration duration() const;
  std::uint64_t size() const;
  /// The position of the text among `choices`.
  std::size_t choice(const std::vector<std::string_view>& choices) const;

  bool is_list() const { return value_->kind == Value::Kind::list; }
  bool is_object() const { return value_->kind == Value::Kind::object; }
  std::vector<Field> items(std::size_t most) const;

  std::vector<Field> members() const;
  const std::string& key() const { return value_->key; }
  /// Refuses an object that has any other key.
  void allow_keys(const std::vector<std::string_view>& known) const;
  std::optional<Field> find(std::string_view key) const;
  Field require(std::string_view key) const;

  [[noreturn]] void refuse(std::string_view fault) const { refuse_at(value_->line, fault); }

  /// Runs a rule, and adds this place to any Error that it throws.
  template <class Rule>
  auto check(Rule rule) const {
    try {
      return rule();
    } catch (const Error& error) {
      refuse(error.what());
    }
  }
  /// As check, for a rule whose message already names the key.
  template <class Rule>
  void check_on_line(Rule rule) const {
    try {
      rule();
    } catch (const Error& error) {
      source_->refuse(value_->line, error.what());
    }
  }

 private:
  Field child(const Value& value, std::string path) const;
  Field member(const Value& value) const;
  const std::vector<Value>& children(Value::Kind kind, std::string_view wanted) const;
  [[noreturn]] void expected(std::string_view wanted) const;
  [[noreturn]] void refuse_at(std::size_t line, std::string_view fault) const;

  const Value* value_;
  const Source* source_;
  std::string path_;  ///< As in steps[0].java.main. Empty at the root.
};

}  // namespace drover::document
