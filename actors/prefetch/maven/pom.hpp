// The parts of a POM that say what Maven will fetch next, as they are written.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "messages/job.hpp"

namespace drover {

struct Coordinates {
  std::string group;
  std::string artifact;
  std::string version;
};

struct Dependency : Coordinates {
  std::string type;
  std::string classifier;
  std::string scope;
  std::string optional;
  std::vector<Coordinates> exclusions;
};

struct Pom : Coordinates {
  static constexpr std::uint64_t size_limit = 2 * mebibyte;

  std::string packaging;
  Coordinates parent;  ///< Empty if it has none.
  Variables properties;
  std::vector<Dependency> dependencies;
  std::vector<Dependency> managed;
};

/// Nothing if it isn't XML. No entity is fetched, and one that isn't declared is passed over.
std::optional<Pom> parse_pom(std::string_view text);

}  // namespace drover
