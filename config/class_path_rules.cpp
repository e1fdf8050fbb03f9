// A class path comes from a client, and an agent creates a file or a link at each of its paths.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Paths = std::set<std::string_view>;

[[noreturn]] void refuse_path(std::string_view path, std::string_view fault) {
  throw Error(Error::Kind::invalid,
              fmt::format("{} on the class path {}", wording::quote(path), fault));
}

void check_path(std::string_view path) {
  if (path.size() > limits::path_bytes) {
    refuse_path(path, fmt::format("is longer than {} bytes", limits::path_bytes));
  }
  if (path.find('\0') != std::string_view::npos) {
    refuse_path(path, "holds a NUL character");
  }
  for (std::size_t start = 0; start <= path.size();) {
    const std::string_view part = path.substr(start, path.find('/', start) - start);
    if (part.empty() || part == "." || part == "..") {
      refuse_path(path, R"(must be relative, with no empty, "." or ".." part)");
    }
    if (part.size() > limits::file_name_bytes) {
      refuse_path(path, fmt::format("has a part longer than {} bytes", limits::file_name_bytes));
    }
    start += part.size() + 1;
  }
}

void claim(Paths& paths, std::string_view path) {
  check_path(path);
  if (!paths.insert(path).second) {
    refuse_path(path, "is listed twice");
  }
}

void check_nothing_below(const Paths& jars, const Paths& paths) {
  for (const std::string_view path : jars) {
    const std::string as_folder = std::string(path) + '/';
    const auto below = paths.lower_bound(as_folder);
    if (below != paths.end() && below->starts_with(as_folder)) {
      refuse_path(*below, fmt::format("lies below {}, which is a jar", wording::quote(path)));
    }
  }
}

void check_counts(const ClassPath& class_path) {
  if (class_path.entries.empty()) {
    throw Error(Error::Kind::invalid,
                "the class path has no entries; `drover jobs add` finds and uploads them");
  }
  const std::size_t count =
      std::max({class_path.entries.size(), class_path.files.size(), class_path.links.size()});
  if (count > limits::class_path_files) {
    throw Error(Error::Kind::invalid,
                fmt::format("the class path has {} parts, and the limit is {}", count,
                            limits::class_path_files));
  }
}

}  // namespace

void check_class_path(const ClassPath& class_path) {
  check_counts(class_path);

  Paths files;
  Paths jars;  // With the links to them. A class folder may hold other parts of the class path.
  std::map<Digest, std::uint64_t> sizes;
  for (const ClassPathFile& file : class_path.files) {
    claim(files, file.path);
    if (!file.is_folder) {
      jars.insert(file.path);
    }
    if (sizes.emplace(file.digest, file.size).first->second != file.size) {
      refuse_path(file.path, "has the digest of another file, but not its size");
    }
  }

  Paths files_and_links = files;
  for (const ClassPathLink& link : class_path.links) {
    claim(files_and_links, link.path);
    if (!files.contains(link.target)) {
      refuse_path(link.path, fmt::format("links to {}, which is not one of its files",
                                         wording::quote(link.target)));
    }
    if (jars.contains(link.target)) {
      jars.insert(link.path);
    }
  }
  check_nothing_below(jars, files_and_links);

  for (const std::string& entry : class_path.entries) {
    if (!files_and_links.contains(entry)) {
      refuse_path(entry, "is not one of its files or links");
    }
    if (entry.find(':') != std::string::npos) {
      refuse_path(entry, R"(holds a ":", at which Java would split it; rename it)");
    }
  }
}

}  // namespace drover
