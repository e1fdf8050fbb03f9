// `drover artifacts`: lists a build's artifacts, or saves them.
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "actors/artifacts/folder_beneath.hpp"
#include "actors/platform/hash.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/operands.hpp"
#include "tools/http/interrupts.hpp"

namespace drover::cli {
namespace {

/// Above the longest list that a build can have.
constexpr std::uint64_t list_limit = 256 * mebibyte;

/// A file that takes its name only once it is whole, and replaces a link instead of following it.
class Draft {
 public:
  Draft(Fd folder, mode_t mode)
      : folder_(std::move(folder)),
        file_(
            ::openat(folder_.get(), name_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)) {
    if (!file_) {
      throw_errno("cannot create it");
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { ::unlinkat(folder_.get(), name_.c_str(), 0); }

  void write(std::string_view bytes) const {
    while (!bytes.empty()) {
      const auto count = ::write(file_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno != EINTR) {
        throw_errno("cannot write it");
      }
      bytes.remove_prefix(count < 0 ? 0 : static_cast<std::size_t>(count));
    }
  }

  void keep_as(const fs::path& name) const {
    if (::renameat(folder_.get(), name_.c_str(), folder_.get(), name.c_str()) != 0) {
      throw_errno("cannot give it its name");
    }
  }

 private:
  const std::string name_ = ".drover-" + random_hex(8);
  const Fd folder_;
  const Fd file_;
};

Json fetch_list(Remote& remote, const std::string& route) {
  std::string text;
  remote.download(route, [&](std::string_view bytes) {
    text += bytes;
    if (text.size() > list_limit) {
      throw Error(Error::Kind::too_large, "the master's list of artifacts is too long");
    }
  });
  return http::parse_json(text);
}

void save(Remote& remote, const std::string& route, const Json& artifact,
          const FolderBeneath& into) {
  const std::string path = http::percent_decode(artifact.at("escaped_path").get<std::string>());
  const auto saved = attempt([&] {
    const Draft draft(into.parent_of(path, FolderBeneath::Missing::create),
                      artifact.at("executable") == true ? 0777 : 0666);
    Sha256 sum;
    remote.download(route + "/" + http::percent_encode(path), [&](std::string_view bytes) {
      sum.add(bytes);
      draft.write(bytes);
    });
    if (artifact.at("sha256") != Digest{sum.finish()}.hex()) {
      throw std::runtime_error("it doesn't match its SHA-256, so the master's copy is damaged");
    }
    draft.keep_as(fs::path(path).filename());
  });
  if (!saved) {
    show_progress("");
    throw Error(saved.error().kind(),
                fmt::format("cannot save {}: {}", wording::quote(path), saved.error().what()));
  }
}

void save_all(Remote& remote, const std::string& route, const Json& list, const fs::path& folder) {
  if (boost::system::error_code error; !fs::create_directories(folder, error) && error) {
    throw Error(Error::Kind::invalid,
                fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
  const CatchSignals interrupts;  // So that no draft is left behind.
  const FolderBeneath into(folder);
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const Json& artifact : list) {
    show_progress(fmt::format("saving {} of {}", ++count, list.size()));
    save(remote, route, artifact, into);
    bytes += artifact.at("size").get<std::uint64_t>();
  }
  show_progress("");
  say(fmt::format("saved {} artifact{}, {}, in {}", count, count == 1 ? "" : "s",
                  describe_size(bytes), folder.string()));
}

Table::Row artifact_row(const Json& artifact) {
  return {cell(artifact.at("path")), size_cell(artifact.at("size"))};
}

}  // namespace

int get_artifacts(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  const auto folder = arguments.find("--into");
  Remote remote(arguments);
  // By number from here on, as the latest build may soon be another.
  const std::string route = path_of(name_in(remote.get(path))) + "/artifacts";
  const Json list = fetch_list(remote, route);
  if (folder) {
    save_all(remote, route, list, *folder);
  }
  return folder && !arguments.has("--json")
             ? 0
             : print_listing(arguments, list, {"PATH", "SIZE"}, artifact_row);
}

}  // namespace drover::cli
