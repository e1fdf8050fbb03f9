#include "tools/jenkins/exported.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/jenkins/python.hpp"
#include "tools/jenkins/tree.hpp"
#include "tools/jenkins/version.hpp"

namespace drover::jenkins {
namespace {

using http::Json;

/// The graph has cycles, and nothing new lies further in.
constexpr std::uint64_t deepest = 8;
constexpr std::uint64_t answer_limit = 64 * mebibyte;
constexpr std::uint64_t bytes_per_value = 100;

struct Selection {
  const Tree* tree = nullptr;
  std::uint64_t levels = 0;  ///< Of objects that show their details. A tree overrides it.

  const Tree& range() const {
    static const Tree all;
    return tree != nullptr ? *tree : all;
  }
};

class Renderer {
 public:
  Json render(const Value& value, Selection selection) {
    charge(bytes_per_value);
    return std::visit([&](const auto& content) { return json_of(content, selection); },
                      value.content);
  }

 private:
  static Json json_of(std::monostate, Selection) { return nullptr; }
  static Json json_of(std::integral auto scalar, Selection) { return scalar; }

  Json json_of(const std::string& text, Selection) {
    charge(text.size());
    return text;
  }

  Json json_of(const Value::Lazy& compute, Selection selection) {
    return render(compute(), selection);
  }

  Json json_of(const List& list, Selection selection) {
    const Tree& range = selection.range();
    Json json = Json::array();
    for (auto index = range.first; index < std::min(range.end, list.size()); ++index) {
      json.push_back(render(list[index], selection));
    }
    return json;
  }

  Json json_of(const Value::Sequence& sequence, Selection selection) {
    Json json = Json::array();
    for (auto index = selection.range().first; index < selection.range().end; ++index) {
      const Value element = sequence.at(index);
      if (std::holds_alternative<std::monostate>(element.content)) {
        break;
      }
      json.push_back(render(element, selection));
    }
    return json;
  }

  Json json_of(const std::shared_ptr<const Object>& object, Selection selection) {
    Json json = Json::object();
    if (!object->java_class.empty()) {
      json["_class"] = render(std::string(object->java_class), selection);
    }
    const bool is_detailed = selection.levels > 0 && !object->details.empty();
    const auto add = [&](const std::vector<Property>& properties, bool is_shown_unasked) {
      for (const auto& [name, value] : properties) {
        const Tree* branch = selection.tree != nullptr ? selection.tree->branch(name) : nullptr;
        if (selection.tree != nullptr ? branch != nullptr : is_shown_unasked) {
          json[name] = render(value, {branch, selection.levels - (is_detailed ? 1 : 0)});
        }
      }
    };
    add(object->brief, true);
    add(object->details, is_detailed);
    add(object->on_request, false);
    return json;
  }

  void charge(std::uint64_t bytes) {
    spent_ += bytes;
    if (spent_ > answer_limit) {
      throw Error(Error::Kind::too_large,
                  fmt::format("the answer would take more than {} MiB of memory; ask for less, as "
                              "with tree=jobs[name,builds[number]{{0,10}}]",
                              answer_limit / mebibyte));
    }
  }

  std::uint64_t spent_ = 0;
};

bool asks_for_python(const http::Request& request) {
  const std::string path = request.target.substr(0, request.target.find('?'));
  return path.substr(0, path.find_last_not_of('/') + 1).ends_with("/python");
}

}  // namespace

Value::Value() = default;
Value::Value(bool truth) : content(truth) {}
Value::Value(const char* text) : content(std::string(text)) {}
Value::Value(std::string text) : content(std::move(text)) {}
Value::Value(List list) : content(std::move(list)) {}
Value::Value(Sequence sequence) : content(std::move(sequence)) {}
Value::Value(Object object) : content(std::make_shared<const Object>(std::move(object))) {}

http::Response exported(const Value& value, const http::Request& request) {
  const Variables& query = request.query;
  const auto text = http::lookup(query, "tree");
  const Tree tree = text ? Tree::parse(*text) : Tree();
  const auto depth = http::parse_number("depth", http::lookup(query, "depth").value_or("0"));
  const Json json =
      Renderer().render(value, {text ? &tree : nullptr, std::min(depth, deepest) + 1});
  http::Response response{
      .headers = {{"Content-Type", "application/json;charset=utf-8"}, {"X-Jenkins", version}},
      .body = http::json_text(json, http::lookup(query, "pretty") == "true" ? 2 : -1)};
  if (asks_for_python(request)) {
    response.headers["Content-Type"] = "text/x-python;charset=utf-8";
    response.body = python_literal(response.body);
  }
  return response;
}

}  // namespace drover::jenkins
