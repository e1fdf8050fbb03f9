#include "actors/streams/artifacts/folder_beneath.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include "actors/streams/artifacts/format.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

Fd FolderBeneath::parent_of(const std::string& path, Missing missing) const {
  if (!is_artifact_path(path)) {
    throw Error(Error::Kind::invalid, fmt::format("the path {} is too long, or doesn't stay in {}",
                                                  wording::quote(path), root_.path().string()));
  }
  Fd folder;
  for (const fs::path& segment : "." / fs::path(path).parent_path()) {
    const int above = folder ? folder.get() : root_.fd();
    if (missing == Missing::replace) {
      ::unlinkat(above, segment.c_str(), 0);  // It leaves a folder alone.
    }
    if (missing != Missing::refuse && ::mkdirat(above, segment.c_str(), 0777) != 0 &&
        errno != EEXIST) {
      throw_errno("cannot make the folder " + wording::quote(segment.string()));
    }
    Fd next(::openat(above, segment.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
    if (!next && errno == ENOTDIR) {
      throw Error(Error::Kind::conflict,
                  wording::quote(segment.string()) + " is a link or a file, and not a folder");
    }
    if (!next) {
      throw_errno("cannot enter " + wording::quote(segment.string()));
    }
    folder = std::move(next);
  }
  return folder;
}

}  // namespace drover
