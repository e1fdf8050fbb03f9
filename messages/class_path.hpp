// A class path as the submitting machine resolved it: enough to rebuild it on any agent.
//
// Every path here is a path of that machine without its leading slash, and has no "." or ".." part.
// An agent lays them out below a folder of its own, so jars keep their names and their neighbours.
#pragma once

#include <string>
#include <vector>

#include "messages/ids.hpp"

namespace drover {

struct ClassPathFile {
  std::string path;
  Digest digest;
  std::uint64_t size = 0;
  bool is_folder = false;  ///< A class folder, which travels as a zip file.

  bool operator==(const ClassPathFile&) const = default;
};

struct ClassPathLink {
  std::string path;
  std::string target;

  bool operator==(const ClassPathLink&) const = default;
};

struct ClassPath {
  std::vector<std::string> entries;  ///< What `-cp` lists. Each is a file's or a link's path.
  std::vector<ClassPathFile> files;  ///< In the JVM's search order, with what manifests add.
  std::vector<ClassPathLink> links;  ///< Symbolic links, each to one of the files.

  bool operator==(const ClassPath&) const = default;
};

}  // namespace drover
