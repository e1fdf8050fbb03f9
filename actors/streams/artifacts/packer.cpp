#include "actors/streams/artifacts/packer.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <system_error>

#include "actors/platform/hash.hpp"
#include "actors/streams/artifacts/folder_beneath.hpp"
#include "actors/streams/artifacts/format.hpp"
#include "actors/streams/artifacts/glob.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// They must fit in what the keeper may add to a log that is at its limit.
constexpr std::uint64_t remark_limit = 20;

using FileStatus = struct stat;
using boost::system::error_code;

struct Source {
  Fd fd;
  FileStatus status{};

  bool has_changed() const {
    FileStatus now{};
    return ::fstat(fd.get(), &now) != 0 || now.st_size != status.st_size ||
           now.st_mtim.tv_sec != status.st_mtim.tv_sec ||
           now.st_mtim.tv_nsec != status.st_mtim.tv_nsec;
  }
};

class Packer {
 public:
  Packer(const fs::path& workspace, const PackerPort& port)
      : root_(fs::canonical(workspace)), workspace_(root_), port_(port) {}

  void pack(const std::vector<std::string>& globs) {
    for (const std::string& glob : globs) {
      if (!search("", Glob(glob))) {
        remark(fmt::format("No file matches the artifact glob {}", wording::quote(glob)));
      }
    }
    for (const std::string& path : paths_) {
      if (const auto source = result_of([&] { return open(path); })) {
        add(path, source.value());
      } else {
        leave_out(path, source.error().what());
      }
    }
    port_.write(unwritten_);
    if (remarks_ > remark_limit) {
      port_.say(fmt::format("{} more remarks on artifacts are not shown", remarks_ - remark_limit));
    }
    port_.say(fmt::format("Collected {} artifact{}, {}", kept_.files, kept_.files == 1 ? "" : "s",
                          describe_size(kept_.bytes)));
  }

 private:
  /// `folder` is empty or ends in a slash. Says whether anything in it matched.
  bool search(const std::string& folder, const Glob& glob) {
    bool has_match = false;
    error_code failure;
    for (fs::directory_iterator entry(root_ / folder, failure), end; !failure && entry != end;
         entry.increment(failure)) {
      port_.breathe();
      has_match |= visit(folder, entry->path(), glob);
    }
    if (failure) {
      leave_out(folder, failure.message());
    }
    return has_match;
  }

  bool visit(const std::string& folder, const fs::path& entry, const Glob& glob) {
    const std::string name = entry.filename().string();
    const std::string path = folder + name;
    error_code unknown;  // Opening the file will say what is wrong with it.
    if (!fs::is_directory(entry, unknown)) {
      const bool is_match = glob.after(name).matches_file();
      if (is_match && paths_.insert(path).second) {
        const bool is_plain = fs::is_regular_file(fs::symlink_status(entry, unknown));
        const std::uint64_t size = is_plain ? fs::file_size(entry, unknown) : 0;
        found_.add(path, unknown ? 0 : size);
      }
      return is_match;
    }
    const bool is_link = fs::is_symlink(entry, unknown);
    const Glob rest = glob.after(name, is_link || name == ".git");
    if (!rest.goes_deeper()) {
      return false;
    }
    if (const auto inside = result_of([&] { return is_link ? resolve(path) : path; }); !inside) {
      leave_out(path, inside.error().what());
      return false;
    }
    return search(path + "/", rest);
  }

  /// The same place by a path without links.
  std::string resolve(const std::string& path) const {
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

  Source open(const std::string& path) const {
    if (!is_artifact_path(path)) {
      throw std::runtime_error("its path is too long");
    }
    const std::string target = resolve(path);
    const Fd folder = workspace_.parent_of(target, FolderBeneath::Missing::refuse);
    const fs::path name = fs::path(target).filename();
    Source source;
    // Looked at first, because merely opening a device may act on it.
    if (::fstatat(folder.get(), name.c_str(), &source.status, AT_SYMLINK_NOFOLLOW) != 0 ||
        S_ISREG(source.status.st_mode)) {
      source.fd =
          Fd(::openat(folder.get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
      if (!source.fd || ::fstat(source.fd.get(), &source.status) != 0) {
        throw std::system_error(errno, std::generic_category());
      }
    }
    if (!S_ISREG(source.status.st_mode)) {
      throw std::runtime_error("it is not a regular file");
    }
    return source;
  }

  void add(const std::string& path, const Source& source) {
    const auto size = static_cast<std::uint64_t>(source.status.st_size);
    written_.add(path, size);
    if (written_.files == 1) {
      write(archive::format);
    }
    write(archive::opening_of({path, size, (source.status.st_mode & S_IXUSR) != 0}));
    Sha256 sum;
    std::string fault;
    for (std::uint64_t left = size; left > 0;) {
      std::string block(std::min(left, archive::block_size), '\0');
      if (fault.empty()) {
        if (const auto count = ::read(source.fd.get(), block.data(), block.size()); count > 0) {
          block.resize(static_cast<std::size_t>(count));
        } else {
          fault =
              count == 0 ? "it shrank while it was read" : std::generic_category().message(errno);
        }
      }
      sum.add(block);
      write(block);
      left -= block.size();
    }
    const Digest digest = fault.empty() ? Digest{sum.finish()} : archive::withdrawn;
    write(std::string(digest.bytes.begin(), digest.bytes.end()));
    if (!fault.empty()) {
      leave_out(path, fault);
      return;
    }
    kept_.add(path, size);
    if (source.has_changed()) {
      remark(fmt::format("The artifact {} changed while it was read", wording::quote(path)));
    }
  }

  void write(std::string_view bytes) {
    unwritten_ += bytes;
    if (unwritten_.size() >= archive::block_size) {
      port_.write(unwritten_);
      unwritten_.clear();
    }
  }

  void leave_out(const std::string& path, const std::string& why) {
    remark(fmt::format("Left {} out of the artifacts: {}", wording::quote(path), why));
  }

  void remark(const std::string& line) {
    if (++remarks_ <= remark_limit) {
      port_.say(line);
    }
  }

  const fs::path root_;
  const FolderBeneath workspace_;
  const PackerPort& port_;
  std::set<std::string> paths_;
  archive::Totals found_;    ///< Refuses too much before any of it is sent.
  archive::Totals written_;  ///< Files may have grown since.
  archive::Totals kept_;
  std::string unwritten_;
  std::uint64_t remarks_ = 0;
};

}  // namespace

void pack_artifacts(const fs::path& workspace, const std::vector<std::string>& globs,
                    const PackerPort& port) {
  Packer(workspace, port).pack(globs);
}

}  // namespace drover
