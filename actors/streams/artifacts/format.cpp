#include "actors/streams/artifacts/format.hpp"

#include <fmt/core.h>

#include "actors/streams/numbers.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {

bool is_artifact_path(std::string_view path) {
  return path.size() <= limits::path_bytes && is_plain_path(path);
}

std::string archive::opening_of(const Artifact& artifact) {
  return encode_number(artifact.path.size()) + encode_number(artifact.size) +
         encode_number(artifact.is_executable ? 1 : 0) + artifact.path;
}

void archive::Totals::add(std::string_view path, std::uint64_t size) {
  const auto refuse = [](const std::string& limit) {
    throw Error(Error::Kind::too_large,
                fmt::format("a build may keep {} at most; narrow the job's globs, or have a step "
                            "compress the files into one",
                            limit));
  };
  if (++files > file_limit) {
    refuse(fmt::format("{} files", file_limit));
  }
  names += path.size();
  if (names > names_limit) {
    refuse(describe_size(names_limit) + " of file names");
  }
  if (size > bytes_limit - bytes) {
    refuse(describe_size(bytes_limit));
  }
  bytes += size;
}

}  // namespace drover
