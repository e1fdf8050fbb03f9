#include "tools/jenkins/exported.hpp"

#include <fmt/core.h>

#include "tools/jenkins/python.hpp"
#include "tools/jenkins/version.hpp"
#include "tools/jenkins/writer.hpp"

namespace drover::jenkins {
namespace {

/// The graph has cycles, and nothing new lies further in.
constexpr std::uint64_t deepest = 8;
constexpr std::uint64_t bytes_per_value = 100;
constexpr std::size_t piece_bytes = 256 * kibibyte;

bool asks_for_python(const http::Request& request) {
  const std::string path = request.target.substr(0, request.target.find('?'));
  return path.substr(0, path.find_last_not_of('/') + 1).ends_with("/python");
}

std::optional<Tree> tree_in(const http::Request& request) {
  const auto text = http::lookup(request.query, "tree");
  return text ? std::optional(Tree::parse(*text)) : std::nullopt;
}

std::uint64_t levels_in(const http::Request& request) {
  const auto depth = http::lookup(request.query, "depth").value_or("0");
  return std::min(http::parse_number("depth", depth), deepest) + 1;
}

class Answer final : public http::Stream {
 public:
  Answer(const Value& value, const http::Request& request)
      : tree_(tree_in(request)),
        is_python_(asks_for_python(request)),
        writer_(value, {tree_ ? &*tree_ : nullptr, levels_in(request)},
                http::lookup(request.query, "pretty") == "true") {}

  http::Headers headers() const {
    return {{"Content-Type",
             is_python_ ? "text/x-python;charset=utf-8" : "application/json;charset=utf-8"},
            {"X-Jenkins", version}};
  }

  std::string whole() {
    for (std::uint64_t values = 0; !writer_.is_done(); values += writer_.step() ? 1 : 0) {
      if (values * bytes_per_value + writer_.size() > answer_limit) {
        throw Error(Error::Kind::too_large,
                    fmt::format("the answer would take more than {} MiB of memory; ask for less, "
                                "as with tree=jobs[name,builds[number]{{0,10}}]",
                                answer_limit / mebibyte));
      }
    }
    return take();
  }

  void next(Deliver deliver) override {
    deliver(result_of([&] {
      while (!writer_.is_done() && writer_.size() < piece_bytes) {
        writer_.step();
      }
      return http::Piece{take(), writer_.is_done()};
    }));
  }

 private:
  std::string take() { return is_python_ ? python_literal(writer_.take()) : writer_.take(); }

  const std::optional<Tree> tree_;
  const bool is_python_;
  Writer writer_;
};

}  // namespace

Value::Value() = default;
Value::Value(bool truth) : content(truth) {}
Value::Value(double number) : content(number) {}
Value::Value(const char* text) : content(std::string(text)) {}
Value::Value(std::string text) : content(std::move(text)) {}
Value::Value(List list) : content(std::move(list)) {}
Value::Value(Sequence sequence) : content(std::move(sequence)) {}
Value::Value(Object object) : content(std::make_shared<const Object>(std::move(object))) {}

Value text_or_null(std::string_view text) {
  return text.empty() ? Value() : Value(std::string(text));
}

http::Response exported(const Value& value, const http::Request& request) {
  Answer answer(value, request);
  return {.headers = answer.headers(), .body = answer.whole()};
}

http::Response streamed(const Value& value, const http::Request& request) {
  const auto answer = std::make_shared<Answer>(value, request);
  return {.headers = answer->headers(), .stream = answer};
}

}  // namespace drover::jenkins
