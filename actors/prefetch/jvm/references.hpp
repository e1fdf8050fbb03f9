// Finds the jar entries that a class file or a small text may lead a JVM to read next.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover {

/// Entry names such as "java/lang/Object.class". Many are guesses that name nothing.
struct References {
  std::vector<std::string> supertypes;  ///< Loaded whenever the class is.
  std::vector<std::string> others;      ///< The likeliest come first.
};

/// Reads the constant pool. A damaged class file refers to nothing.
References references_of_class(std::string_view class_file);

/// Takes each word that looks like the name of a class or a resource.
References references_of_text(std::string_view text);

/// "a.b.C" gives "a/b/C.class".
std::string entry_of_class(std::string_view class_name);

}  // namespace drover
