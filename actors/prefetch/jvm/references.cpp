#include "actors/prefetch/jvm/references.hpp"

#include <algorithm>
#include <cctype>
#include <cstdint>
#include <stdexcept>

namespace drover {
namespace {

constexpr std::size_t longest_name = 256;

// The tags of section 4.4 of the Java Virtual Machine Specification.
enum Tag : std::uint8_t {
  utf8_tag = 1,
  long_tag = 5,
  double_tag = 6,
  class_tag = 7,
  string_tag = 8,
};

/// The size of a constant after its tag, for all but utf8_tag.
std::size_t size_of_constant(std::size_t tag) {
  constexpr std::string_view sizes{"\0\0\0\4\4\10\10\2\2\4\4\4\4\0\0\3\2\4\4\2\2", 21};
  const auto size = static_cast<std::uint8_t>(sizes.at(tag));
  return size > 0 ? size : throw std::out_of_range("unknown constant");
}

/// Throws std::out_of_range at whatever is amiss.
class ClassFile {
 public:
  explicit ClassFile(std::string_view bytes) : rest_(bytes) {
    if (take(8).substr(0, 4) != "\xca\xfe\xba\xbe") {
      throw std::out_of_range("not a class file");
    }
    pool.resize(number(take(2)));
    for (std::size_t index = 1; index < pool.size(); ++index) {
      const std::size_t tag = number(take(1));
      pool[index] = {tag, take(tag == utf8_tag ? number(take(2)) : size_of_constant(tag))};
      index += tag == long_tag || tag == double_tag ? 1 : 0;
    }
    take(2);
    name = text_of(pool.at(number(take(2))));
    if (const std::size_t superclass = number(take(2))) {
      supertypes.push_back(text_of(pool.at(superclass)));
    }
    for (std::size_t count = number(take(2)); count > 0; --count) {
      supertypes.push_back(text_of(pool.at(number(take(2)))));
    }
  }

  struct Constant {
    std::size_t tag = 0;
    std::string_view bytes;
  };
  /// Empty if it is too long for a name. Thousands of constants may share one text, and each makes
  /// a copy.
  std::string_view text_of(const Constant& constant) const {
    const std::string_view text = pool.at(number(constant.bytes)).bytes;
    return text.size() <= longest_name ? text : std::string_view();
  }

  std::vector<Constant> pool;
  std::string_view name;
  std::vector<std::string_view> supertypes;

 private:
  static std::size_t number(std::string_view bytes) {
    std::size_t value = 0;
    for (const char byte : bytes) {
      value = value << 8 | static_cast<std::uint8_t>(byte);
    }
    return value;
  }

  std::string_view take(std::size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_ = rest_.substr(count);
    return taken;
  }

  std::string_view rest_;
};

bool is_in_names(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
         std::string_view("./_$-").find(letter) != std::string_view::npos;
}

/// A word may name a class, or a resource from the root or from `package`.
void add_guesses(std::string_view word, std::string_view package, std::vector<std::string>& names) {
  if (word.size() > longest_name || word.find('.') == word.npos ||
      !std::ranges::all_of(word, is_in_names)) {
    return;
  }
  names.push_back(entry_of_class(word));
  names.emplace_back(word.substr(word.starts_with('/') ? 1 : 0));
  if (!package.empty()) {
    names.push_back(std::string(package).append(word));
  }
}

/// Descriptors and signatures name classes as "La/b/C;" or "La/b/C<".
void add_types(std::string_view descriptor, std::vector<std::string>& names) {
  for (std::size_t begin = 0; (begin = descriptor.find('L', begin)) != descriptor.npos;) {
    const std::size_t end = descriptor.find_first_of(";<", ++begin);
    if (end == descriptor.npos) {
      return;
    }
    names.push_back(entry_of_class(descriptor.substr(begin, end - begin)));
    begin = end;
  }
}

}  // namespace

References references_of_class(std::string_view class_file) try {
  const ClassFile parsed(class_file);
  const std::string_view package = parsed.name.substr(0, parsed.name.rfind('/') + 1);
  References found;
  for (const std::string_view supertype : parsed.supertypes) {
    found.supertypes.push_back(entry_of_class(supertype));
  }
  for (const auto& constant : parsed.pool) {
    if (constant.tag == class_tag) {
      found.others.push_back(entry_of_class(parsed.text_of(constant)));
    } else if (constant.tag == string_tag) {
      add_guesses(parsed.text_of(constant), package, found.others);
    }
  }
  for (const auto& constant : parsed.pool) {
    if (constant.tag == utf8_tag && constant.bytes.find_first_of("(L[<") == 0) {
      add_types(constant.bytes, found.others);
    }
  }
  return found;
} catch (const std::out_of_range&) {
  return {};
}

References references_of_text(std::string_view text) {
  References found;
  while (!text.empty()) {
    const std::string_view word(text.begin(), std::ranges::find_if_not(text, is_in_names));
    add_guesses(word, "", found.others);
    text.remove_prefix(std::min(text.size(), word.size() + 1));
  }
  return found;
}

std::string entry_of_class(std::string_view class_name) {
  std::string entry(class_name);
  std::ranges::replace(entry, '.', '/');
  return entry + ".class";
}

}  // namespace drover
