#include "actors/streams/artifacts/packer.hpp"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <set>
#include <system_error>

#include "actors/platform/hash.hpp"
#include "actors/streams/artifacts/finder.hpp"
#include "actors/streams/artifacts/format.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// They must fit in what the keeper may add to a log that is at its limit.
constexpr std::uint64_t remark_limit = 20;

class Packer {
 public:
  Packer(const fs::path& workspace, const PackerPort& port) : finder_(workspace), port_(port) {}

  void pack(const std::vector<std::string>& globs) {
    const FinderPort matches{.breathe = [&] { port_.breathe(); },
                             .match = [&](const std::string& path) { note(path); },
                             .pass_over = [&](const std::string& folder,
                                              const std::string& why) { leave_out(folder, why); }};
    for (const std::string& glob : globs) {
      if (!finder_.search(glob, matches)) {
        remark(fmt::format("No file matches the artifact glob {}", wording::quote(glob)));
      }
    }
    for (const std::string& path : paths_) {
      if (const auto source = result_of([&] { return finder_.open(path); })) {
        add(path, source.value());
      } else {
        leave_out(path, source.error().what());
      }
    }
    port_.write(unwritten_);
    if (remarks_ > remark_limit) {
      port_.say(fmt::format("{} more remarks on artifacts are not shown", remarks_ - remark_limit));
    }
    port_.say(fmt::format("Collected {}, {}", wording::count_of(kept_.files, "artifact"),
                          describe_size(kept_.bytes)));
  }

 private:
  void note(const std::string& path) {
    if (paths_.insert(path).second) {
      const fs::path entry = finder_.root() / path;
      boost::system::error_code unknown;  // Opening the file will say what is wrong with it.
      const bool is_plain = fs::is_regular_file(fs::symlink_status(entry, unknown));
      const std::uint64_t size = is_plain ? fs::file_size(entry, unknown) : 0;
      found_.add(path, unknown ? 0 : size);
    }
  }

  void add(const std::string& path, const OpenedFile& source) {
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

  const Finder finder_;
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
