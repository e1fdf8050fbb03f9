#include "actors/streams/artifacts/finder.hpp"

#include <system_error>

#include "actors/streams/artifacts/format.hpp"
#include "messages/result.hpp"

namespace drover {

using boost::system::error_code;

bool OpenedFile::has_changed() const {
  FileStatus now{};
  return ::fstat(fd.get(), &now) != 0 || now.st_size != status.st_size ||
         now.st_mtim.tv_sec != status.st_mtim.tv_sec ||
         now.st_mtim.tv_nsec != status.st_mtim.tv_nsec;
}

bool Finder::search(const std::string& glob, const FinderPort& port) const {
  return search("", Glob(glob), port);
}

bool Finder::search(const std::string& folder, const Glob& glob, const FinderPort& port) const {
  bool has_match = false;
  error_code failure;
  for (fs::directory_iterator entry(root_ / folder, failure), end; !failure && entry != end;
       entry.increment(failure)) {
    port.breathe();
    has_match |= visit(folder, entry->path(), glob, port);
  }
  if (failure) {
    port.pass_over(folder, failure.message());
  }
  return has_match;
}

bool Finder::visit(const std::string& folder, const fs::path& entry, const Glob& glob,
                   const FinderPort& port) const {
  const std::string name = entry.filename().string();
  const std::string path = folder + name;
  error_code unknown;  // Opening the file will say what is wrong with it.
  if (!fs::is_directory(entry, unknown)) {
    const bool is_match = glob.after(name).matches_file();
    if (is_match) {
      port.match(path);
    }
    return is_match;
  }
  const bool is_link = fs::is_symlink(entry, unknown);
  const Glob rest = glob.after(name, is_link || name == ".git");
  if (!rest.goes_deeper()) {
    return false;
  }
  if (const auto inside = result_of([&] { return is_link ? resolve(path) : path; }); !inside) {
    port.pass_over(path, inside.error().what());
    return false;
  }
  return search(path + "/", rest, port);
}

std::string Finder::resolve(const std::string& path) const {
  error_code failure;
  const fs::path target = fs::canonical(root_ / path, failure).lexically_relative(root_);
  if (failure) {
    throw std::runtime_error(failure.message());
  }
  if (target.empty() || *target.begin() == "..") {
    throw std::runtime_error("it is a link that leads out of the workspace");
  }
  return target.string();
}

OpenedFile Finder::open(const std::string& path) const {
  if (!is_artifact_path(path)) {
    throw std::runtime_error("its path is too long");
  }
  const std::string target = resolve(path);
  const Fd folder = workspace_.parent_of(target, FolderBeneath::Missing::refuse);
  const fs::path name = fs::path(target).filename();
  OpenedFile found;
  // Looked at first, because merely opening a device may act on it.
  if (::fstatat(folder.get(), name.c_str(), &found.status, AT_SYMLINK_NOFOLLOW) != 0 ||
      S_ISREG(found.status.st_mode)) {
    found.fd =
        Fd(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    if (!found.fd || ::fstat(found.fd.get(), &found.status) != 0) {
      throw std::system_error(errno, std::generic_category());
    }
  }
  if (!S_ISREG(found.status.st_mode)) {
    throw std::runtime_error("it is not a regular file");
  }
  return found;
}

}  // namespace drover
