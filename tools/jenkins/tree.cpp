#include "tools/jenkins/tree.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tools/http/message.hpp"

namespace drover::jenkins {
namespace {

constexpr int depth_limit = 64;

class Parser {
 public:
  explicit Parser(std::string_view text) : text_(text) {}

  Tree whole() {
    Tree root{.branches = list(0)};
    if (position_ < text_.size()) {
      throw lacks("a comma");
    }
    return root;
  }

 private:
  std::vector<Tree> list(int depth) {
    if (depth == depth_limit) {
      throw Error(Error::Kind::invalid, fmt::format("tree may nest {} deep at most", depth_limit));
    }
    std::vector<Tree> trees{node(depth)};
    while (accept(',')) {
      trees.push_back(node(depth));
    }
    return trees;
  }

  Tree node(int depth) {
    Tree tree{.name = std::string(word())};
    if (tree.name.empty()) {
      throw lacks("a name");
    }
    if (accept('[')) {
      tree.branches = list(depth + 1);
      expect(']');
    }
    if (accept('{')) {
      range(tree);
      expect('}');
    }
    return tree;
  }

  /// M,N or M, or ,N or just N.
  void range(Tree& tree) {
    const auto first = number();
    if (accept(',')) {
      tree.first = first.value_or(0);
      tree.end = number().value_or(tree.end);
    } else if (first) {
      tree.first = *first;
      tree.end = *first + 1;
    } else {
      throw lacks("a number");
    }
  }

  std::optional<std::uint64_t> number() {
    const std::string_view digits = word();
    return digits.empty() ? std::nullopt
                          : std::optional(http::parse_number("a bound in tree", digits));
  }

  std::string_view word() {
    const std::size_t start = position_;
    position_ = std::min(text_.find_first_of(",[]{}", start), text_.size());
    return text_.substr(start, position_ - start);
  }

  bool accept(char mark) {
    const bool is_next = text_.substr(position_).starts_with(mark);
    position_ += is_next ? 1 : 0;
    return is_next;
  }

  void expect(char mark) {
    if (!accept(mark)) {
      throw lacks(std::string_view(&mark, 1));
    }
  }

  Error lacks(std::string_view what) const {
    return {Error::Kind::invalid,
            fmt::format("tree lacks {} after {} characters; write it as in jobs[name,url]{{0,10}}",
                        what, position_)};
  }

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace

Tree Tree::parse(std::string_view text) { return Parser(text).whole(); }

const Tree* Tree::branch(std::string_view property) const {
  auto found = std::ranges::find(branches, property, &Tree::name);
  if (found == branches.end()) {
    found = std::ranges::find(branches, "*", &Tree::name);
  }
  return found == branches.end() ? nullptr : &*found;
}

}  // namespace drover::jenkins
