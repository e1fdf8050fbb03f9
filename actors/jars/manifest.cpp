#include "actors/jars/manifest.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::uint64_t manifest_size_limit = 16 * mebibyte;
constexpr std::size_t longest_line = 72;
constexpr std::string_view attribute_name = "class-path: ";

std::string lower_case(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lower;
}

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> parts;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, begin), text.size());
    if (end > begin) {
      parts.emplace_back(text.substr(begin, end - begin));
    }
    begin = end + 1;
  }
  return parts;
}

struct Attribute {
  std::size_t begin = 0;
  std::size_t end = 0;  ///< Past its last line's end.
  std::string value;
};

/// The main section's last Class-Path. Like the JDK, this ignores a line that has no end.
Attribute find_class_path(std::string_view text) {
  Attribute found;
  std::size_t begin = 0;
  for (std::size_t end = 0;
       (end = text.find_first_of("\r\n", begin)) != text.npos && end > begin;) {
    const std::string_view line = text.substr(begin, end - begin);
    const std::size_t next = end + (text.substr(end, 2) == "\r\n" ? 2 : 1);
    if (lower_case(line.substr(0, attribute_name.size())) == attribute_name) {
      found = {begin, next, std::string(line.substr(attribute_name.size()))};
    } else if (line.front() == ' ' && found.end == begin && begin > 0) {
      found.value += line.substr(1);
      found.end = next;
    }
    begin = next;
  }
  return found;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t at = 0; at < text.size(); ++at) {
    std::uint8_t byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escaped = text[at] == '%' && at + 2 < text.size() &&
                         std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escaped ? static_cast<char>(byte) : text[at];
    at += escaped ? 2 : 0;
  }
  return decoded;
}

/// Escapes as the JDK does for -cp, because it tells jars apart by the text of their URLs.
std::string percent_encoded(std::string_view text) {
  constexpr std::string_view reserved = "=;?#<>%\"{}|\\^[]`";
  std::string encoded;
  for (const char letter : text) {
    const auto byte = static_cast<std::uint8_t>(letter);
    const bool plain = byte > ' ' && byte < 0x7f && reserved.find(letter) == reserved.npos;
    encoded += plain ? std::string(1, letter) : fmt::format("%{:02x}", byte);
  }
  return encoded;
}

}  // namespace

bool is_manifest(std::string_view entry_name) {
  constexpr std::string_view name = "meta-inf/manifest.mf";
  return entry_name.size() == name.size() && lower_case(entry_name) == name;
}

bool is_signature(std::string_view entry_name) {
  constexpr std::string_view folder = "meta-inf/";
  if (entry_name.rfind('/') != folder.size() - 1) {
    return false;
  }
  const std::string name = lower_case(entry_name);
  return name.starts_with(folder) && (name.ends_with(".sf") || name.ends_with(".rsa") ||
                                      name.ends_with(".dsa") || name.ends_with(".ec"));
}

std::vector<std::string> Manifest::class_path() const {
  return split(find_class_path(text).value, " \t\f");
}

std::string Manifest::with_class_path(const std::vector<std::string>& urls) const {
  std::string line = "Class-Path:";
  for (const std::string& url : urls) {
    line += " " + url;
  }
  std::string folded = line.substr(0, longest_line) + "\r\n";
  for (std::size_t at = longest_line; at < line.size(); at += longest_line - 1) {
    folded += " " + line.substr(at, longest_line - 1) + "\r\n";
  }
  const Attribute old = find_class_path(text);
  return text.substr(0, old.begin) + folded + text.substr(old.end);
}

Manifest read_manifest(const File& jar) {
  Manifest manifest;
  for (const ZipEntry& entry : read_zip_index(jar).entries) {
    manifest.is_signed = manifest.is_signed || is_signature(entry.name);
    if (is_manifest(entry.name)) {
      if (std::max(entry.extent.size, entry.extent.packed_size) > manifest_size_limit) {
        throw Error(Error::Kind::too_large, "its manifest is larger than 16 MiB");
      }
      manifest.entry_name = entry.name;
      manifest.text = read_zip_entry(jar, entry.extent, manifest_size_limit).value_or("");
    }
  }
  return manifest;
}

std::optional<ManifestTarget> follow_manifest_url(const std::string& jar, std::string_view url) {
  url = url.substr(0, url.find('#'));
  if (const std::size_t colon = url.find(':'); colon < url.find('/')) {
    if (lower_case(url.substr(0, colon)) != "file") {
      return std::nullopt;
    }
    url.remove_prefix(colon + 1);
  }
  if (url.starts_with("//")) {
    const std::size_t path_begin = std::min(url.find('/', 2), url.size());
    if (path_begin > 2 && lower_case(url.substr(0, path_begin)) != "//localhost") {
      return std::nullopt;
    }
    url.remove_prefix(path_begin);
  }
  const std::string path = percent_decoded(url);
  if (path.empty() || path.find('\0') != std::string::npos) {
    return std::nullopt;
  }
  ManifestTarget target{.is_absolute = path.starts_with('/')};
  fs::path place = target.is_absolute ? fs::path() : fs::path(jar).parent_path();
  for (const std::string& part : split(path, "/")) {
    target.is_folder = part == "." || part == ".." || path.ends_with('/');
    if (part == "..") {
      target.is_absolute = target.is_absolute || place.empty();
      place = place.parent_path();
    } else if (part != ".") {
      place /= part;
    }
  }
  target.path = place.string();
  target.is_folder = target.is_folder || place.empty();
  return target;
}

std::string relative_manifest_url(const std::string& jar, const ManifestTarget& target) {
  const std::string path =
      fs::path("/" + target.path).lexically_relative(fs::path("/" + jar).parent_path()).string();
  const bool looks_like_scheme = path.find(':') < path.find('/');
  return (looks_like_scheme ? "./" : "") + percent_encoded(path) + (target.is_folder ? "/" : "");
}

}  // namespace drover
