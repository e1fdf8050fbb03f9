// A jar's manifest, as far as class paths go: its Class-Path attribute, and what that leads to.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "actors/jars/zip_index.hpp"

namespace drover {

bool is_manifest(std::string_view entry_name);
bool is_signature(std::string_view entry_name);

struct Manifest {
  std::string entry_name;
  std::string text;
  bool is_signed = false;

  /// The URLs of its Class-Path attribute.
  std::vector<std::string> class_path() const;
  /// Its text with other URLs in that attribute, and every other byte as it was.
  std::string with_class_path(const std::vector<std::string>& urls) const;
};

/// An empty one if the jar has none. Throws as read_zip_index does, and if it is too large.
Manifest read_manifest(const File& jar);

/// Where a Class-Path URL leads.
struct ManifestTarget {
  std::string path;  ///< Without its leading slash, as in a ClassPath.
  bool is_folder = false;
  bool is_absolute = false;  ///< It would lead to the same place if the jar were moved.
};

/// `jar` is a path as in a ClassPath. Nothing for a URL that the JVM ignores.
std::optional<ManifestTarget> follow_manifest_url(const std::string& jar, std::string_view url);

/// The URL that leads from `jar` to `target` wherever both are moved.
std::string relative_manifest_url(const std::string& jar, const ManifestTarget& target);

}  // namespace drover
