// Reads XML from outside, as a stream and in bounded memory. It refuses a document that
// declares entities, so none is ever expanded or fetched.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>

namespace drover::xml {

constexpr std::size_t depth_limit = 100;
/// The parser holds a whole tag, with its attributes, several times over.
constexpr std::size_t parser_memory_limit = 32 << 20;

/// What is wrong with a document, as a clause.
struct Fault : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Attributes {
 public:
  explicit Attributes(const char** pairs) : pairs_(pairs) {}
  /// Empty if it is missing.
  std::string_view operator[](std::string_view name) const;

 private:
  const char** pairs_;
};

/// All text is UTF-8, whatever the document's encoding.
class Handler {
 public:
  virtual ~Handler() = default;
  virtual void open(std::string_view name, const Attributes& attributes) = 0;
  virtual void add_text(std::string_view piece) = 0;
  virtual void close() = 0;
};

/// `read` gives the next bytes, and none at the end. Throws Fault, or whatever the two throw.
void parse(const std::function<std::string_view()>& read, Handler& handler);

}  // namespace drover::xml
