#include "tools/jenkins/python.hpp"

#include <algorithm>
#include <array>

namespace drover::jenkins {
namespace {

struct Keyword {
  std::string_view json;
  std::string_view python;
  std::string_view escaped;
};

constexpr std::array keywords{Keyword{"true", "True", R"(\u0054rue)"},
                              Keyword{"false", "False", R"(\u0046alse)"},
                              Keyword{"null", "None", R"(\u004eone)"}};

}  // namespace

std::string python_literal(std::string_view json) {
  std::string literal;
  bool is_in_string = false;
  while (!json.empty()) {
    const auto* keyword = std::ranges::find_if(keywords, [&](const Keyword& one) {
      return json.starts_with(is_in_string ? one.python : one.json);
    });
    if (keyword != keywords.end()) {
      literal += is_in_string ? keyword->escaped : keyword->python;
      json.remove_prefix(keyword->json.size());  // Both spellings are equally long.
    } else {
      const std::string_view next = json.substr(0, json.starts_with('\\') ? 2 : 1);
      is_in_string = is_in_string != (next == "\"");
      literal += next;
      json.remove_prefix(next.size());
    }
  }
  return literal;
}

}  // namespace drover::jenkins
