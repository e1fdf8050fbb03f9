#include "actors/jars/ascii_path.hpp"

#include <algorithm>

#include "actors/platform/hash.hpp"

namespace drover {
namespace {

/// With the sum, the two stay below the 255 bytes that a file's name may have.
constexpr std::size_t longest_stem = 200;
constexpr std::size_t longest_extension = 16;

bool is_ascii_letter(char letter) { return static_cast<unsigned char>(letter) < 0x80; }

std::string ascii_name(std::string_view name) {
  std::string spelled;
  for (const char letter : name) {
    if (is_ascii_letter(letter)) {
      spelled += letter;
    } else if (!spelled.ends_with('_')) {
      spelled += '_';
    }
  }
  Sha256 hash;
  hash.add(name);
  const std::size_t dot = std::min(spelled.rfind('.'), spelled.size());
  return spelled.substr(0, std::min(dot, longest_stem)) + "~" +
         Digest{hash.finish()}.hex().substr(0, 8) + spelled.substr(dot, longest_extension);
}

}  // namespace

bool is_ascii(std::string_view text) { return std::ranges::all_of(text, is_ascii_letter); }

std::string ascii_path(std::string_view path) {
  std::string spelled;
  for (std::size_t begin = 0; begin <= path.size();) {
    const std::string_view name = path.substr(begin, path.find('/', begin) - begin);
    spelled += begin == 0 ? "" : "/";
    spelled += is_ascii(name) ? std::string(name) : ascii_name(name);
    begin += name.size() + 1;
  }
  return spelled;
}

ClassPath with_ascii_paths(ClassPath class_path) {
  for (std::string& entry : class_path.entries) {
    entry = ascii_path(entry);
  }
  for (ClassPathFile& file : class_path.files) {
    file.path = ascii_path(file.path);
  }
  for (ClassPathLink& link : class_path.links) {
    link = {ascii_path(link.path), ascii_path(link.target)};
  }
  return class_path;
}

}  // namespace drover
