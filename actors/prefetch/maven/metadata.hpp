// Maven merges the maven-metadata.xml of all its repositories, but sees a build's mirrors as one.
#pragma once

#include <string>
#include <vector>

namespace drover {

/// The most recently updated of them, with the versions and plugins that only the others list.
std::string merge_metadata(const std::vector<std::string>& documents);

}  // namespace drover
