// What `api/json` shows: a graph of objects, of which `tree` or `depth` picks a part.
//
// A value may be a function, which is called only if that part is picked. So a caller who asks for
// the jobs' names doesn't pay for their builds.
#pragma once

#include <concepts>
#include <functional>
#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "tools/http/message.hpp"

namespace drover::jenkins {

struct Object;
struct Value;
using List = std::vector<Value>;

struct Value {
  using Lazy = std::function<Value()>;
  /// A list that may be too long to hold. It is asked for rising indexes, and is null past its end.
  struct Sequence {
    std::function<Value(std::size_t index)> at;
  };

  Value();  ///< Null.
  Value(bool truth);
  Value(std::integral auto number) : content(static_cast<std::int64_t>(number)) {}
  Value(double number);
  Value(const char* text);
  Value(std::string text);
  Value(List list);
  Value(Sequence sequence);
  Value(Object object);
  Value(std::invocable auto compute) : content(std::in_place_type<Lazy>, std::move(compute)) {}

  std::variant<std::monostate, bool, std::int64_t, double, std::string, List, Sequence,
               std::shared_ptr<const Object>, Lazy>
      content;
};

struct Property {
  std::string_view name;
  Value value;
};

struct Object {
  std::string_view java_class;  ///< Clients tell objects apart by it. May be empty.
  std::vector<Property> brief;  ///< Shown wherever the object is.
  /// Shown of the outermost object that has any, and `depth` levels further in.
  std::vector<Property> details;
  std::vector<Property> on_request;  ///< Shown only to a `tree`.
};

Value text_or_null(std::string_view text);
inline std::int64_t milliseconds(Timestamp moment) { return moment.time_since_epoch().count(); }

/// The memory that one answer may take.
constexpr std::uint64_t answer_limit = 64 * mebibyte;

/// Answers a request for `api/json` or `api/python`, and heeds its `tree`, `depth` and `pretty`.
/// Throws Error if one is malformed, or picks too much.
http::Response exported(const Value& value, const http::Request& request);
/// The same for an answer of any length. The value is computed as the client reads, so it must own
/// all that it needs.
http::Response streamed(const Value& value, const http::Request& request);

}  // namespace drover::jenkins
