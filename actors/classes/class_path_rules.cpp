#include "actors/classes/class_path_rules.hpp"

#include <set>

#include "actors/platform/diagnostics.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

void require(bool condition, const std::string& path, const char* otherwise) {
  if (!condition) {
    throw Error(Error::Kind::invalid,
                "the class path can't be used: \"" + printable(path) + "\" " + otherwise);
  }
}

}  // namespace

bool is_plain_path(std::string_view path) {
  const std::string framed = "/" + std::string(path) + "/";
  return framed.find("//") == std::string::npos && framed.find("/./") == std::string::npos &&
         framed.find("/../") == std::string::npos && framed.find('\0') == std::string::npos;
}

void check_class_path(const ClassPath& class_path) {
  std::set<std::string_view> paths;
  for (const ClassPathFile& file : class_path.files) {
    require(is_plain_path(file.path), file.path, "is not a plain relative path");
    require(file.size > 0 && file.size <= jar_size_limit, file.path, "is empty or over 2 GiB");
    require(paths.insert(file.path).second, file.path, "is listed twice");
    require(paths.size() <= class_path_file_limit, file.path, "is past the limit of 10,000 jars");
  }
  for (const ClassPathLink& link : class_path.links) {
    require(is_plain_path(link.path), link.path, "is not a plain relative path");
    require(paths.contains(link.target), link.path, "is a link to none of its files");
  }
  for (const ClassPathLink& link : class_path.links) {
    paths.insert(link.path);
  }
  for (const std::string& entry : class_path.entries) {
    require(paths.contains(entry), entry, "is none of its files");
    require(entry.find(':') == std::string::npos, entry, "has a colon, which java -cp can't take");
  }
}

}  // namespace drover
