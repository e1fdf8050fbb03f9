// A config.xml as a tree, with the line of each element.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::import {

struct Element {
  std::string name;  ///< Its attribute `class` if it has one, and without Java's package.
  std::string tag;
  std::string text;
  std::size_t line = 0;
  std::vector<Element> children;

  /// Throws SyntaxFault.
  static Element parse(std::string_view xml);

  /// The first at a path such as "scm/branches", or else an empty one.
  const Element& operator[](std::string_view path) const;
  /// The text there, without white space at its ends.
  std::string at(std::string_view path) const;
  /// Its first lines again, with only such texts as can't be a password.
  std::string outline() const;
  bool is_true(std::string_view path) const { return at(path) == "true"; }
};

}  // namespace drover::import
