// `drover artifacts`: lists a build's artifacts, or saves them.
#include <fmt/core.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include <sys/file.h>

#include "actors/platform/hash.hpp"
#include "actors/streams/artifacts/folder_beneath.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"
#include "tools/http/client/interrupts.hpp"

namespace drover::cli {
namespace {

/// Above the longest list that a build can have.
constexpr std::uint64_t listing_bytes = 256 * mebibyte;

/// A smaller draft is not kept for a later command.
constexpr std::uint64_t worth_resuming = mebibyte;

/// A file that takes its name only once it is whole, and replaces a link instead of following it.
/// Until then it is named after its content, so that a later command finds it and goes on.
class Draft {
 public:
  Draft(Fd folder, const std::string& sha256, mode_t mode)
      : name_(".drover-" + percent_encode(sha256)),
        folder_(std::move(folder)),
        file_(::openat(folder_.get(), name_.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                       mode)) {
    if (!file_ || ::flock(file_.get(), LOCK_EX | LOCK_NB) != 0) {
      throw_errno(file_ ? "another command is saving it" : "cannot create it");
    }
    std::array<char, 64 * kibibyte> block;
    const auto next = [&] { return ::read(file_.get(), block.data(), block.size()); };
    for (ssize_t count = next(); count > 0; count = next()) {
      note({block.data(), static_cast<std::size_t>(count)});
    }
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (size_ < worth_resuming) {
      ::unlinkat(folder_.get(), name_.c_str(), 0);
    }
  }

  std::uint64_t size() const { return size_; }

  /// Nothing is left of it afterwards, unless keep_as() follows.
  Digest finish() {
    size_ = 0;
    return {sum_.finish()};
  }

  void write(std::string_view bytes) {
    note(bytes);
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
  void note(std::string_view bytes) {
    sum_.add(bytes);
    size_ += bytes.size();
  }

  const std::string name_;
  const Fd folder_;
  const Fd file_;
  Sha256 sum_;
  std::uint64_t size_ = 0;
};

Json fetch_list(Remote& remote, const std::string& route) {
  std::string text;
  remote.download(route, [&](std::string_view bytes) {
    text += bytes;
    if (text.size() > listing_bytes) {
      throw Error(Error::Kind::too_large, "the master's list of artifacts is too long");
    }
  });
  return http::parse_json(text);
}

/// Goes on after a cut, for as long as each try gets further.
void complete(Draft& draft, Remote& remote, const std::string& route, std::uint64_t size) {
  while (draft.size() < size) {
    const std::uint64_t before = draft.size();
    try {
      return remote.download(
          route, [&](std::string_view bytes) { draft.write(bytes); }, before);
    } catch (const http::NoAnswer&) {
      if (draft.size() == before) {
        throw;
      }
    }
  }
}

void save(Remote& remote, const std::string& route, const Json& artifact,
          const FolderBeneath& into) {
  const std::string path = percent_decode(artifact.at("escaped_path").get<std::string>());
  const auto saved = result_of([&] {
    Draft draft(into.parent_of(path, FolderBeneath::Missing::create), artifact.at("sha256"),
                artifact.at("executable") == true ? 0777 : 0666);
    const bool is_resumed = draft.size() > 0;
    complete(draft, remote,
             route + "/" + percent_encode(path) +
                 "?stage=" + percent_encode(artifact.value("stage", "")),
             artifact.at("size"));
    if (artifact.at("sha256") != draft.finish().hex()) {
      if (is_resumed) {
        throw std::runtime_error("the part that was here was damaged, and is gone now; try again");
      }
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

/// Each path once. Throws if two stages have different files at one.
Json without_repeats(const Json& list) {
  std::map<Json, const Json*> by_path;
  Json distinct = Json::array();
  for (const Json& artifact : list) {
    const auto [first, is_new] = by_path.emplace(artifact.at("escaped_path"), &artifact);
    if (is_new) {
      distinct.push_back(artifact);
    } else if (first->second->at("sha256") != artifact.at("sha256")) {
      throw Error(
          Error::Kind::conflict,
          fmt::format(
              "the stages {} and {} differ at {}; save each into a folder of its own with --stage",
              cell(first->second->at("stage")), cell(artifact.at("stage")),
              wording::quote(cell(artifact.at("path")))));
    }
  }
  return distinct;
}

Json with_path(const Json& list, const std::string& path) {
  Json found = Json::array();
  std::copy_if(list.begin(), list.end(), std::back_inserter(found), [&](const Json& artifact) {
    return artifact.at("escaped_path") == percent_encode(path);
  });
  if (found.empty()) {
    throw Error(Error::Kind::not_found,
                fmt::format("the build has no artifact {}; without --path, this lists those it has",
                            wording::quote(path)));
  }
  return found;
}

void save_all(Remote& remote, const std::string& route, const Json& list, const fs::path& folder) {
  if (boost::system::error_code error; !fs::create_directories(folder, error) && error) {
    throw Error(Error::Kind::invalid,
                fmt::format("cannot make the folder {}: {}", folder.string(), error.message()));
  }
  const CatchSignals interrupts;  // So that no small draft is left behind.
  const FolderBeneath into(folder);
  std::size_t count = 0;
  std::uint64_t bytes = 0;
  for (const Json& artifact : list) {
    show_progress(fmt::format("saving {} of {}", ++count, list.size()));
    save(remote, route, artifact, into);
    bytes += artifact.at("size").get<std::uint64_t>();
  }
  show_progress("");
  say(fmt::format("saved {}, {}, in {}", wording::count_of(count, "artifact"), describe_size(bytes),
                  folder.string()));
}

Table::Row artifact_row(const Json& artifact) {
  return {cell(artifact.at("path")), size_cell(artifact.at("size"))};
}

Table::Row stage_artifact_row(const Json& artifact) {
  return {cell(artifact.at("path")), size_cell(artifact.at("size")), cell(artifact.at("stage"))};
}

}  // namespace

int get_artifacts(const Arguments& arguments) {
  const std::string path = build_path_in(arguments);
  const auto folder = arguments.find("--into");
  Remote remote(arguments);
  // By number from here on, as the latest build may soon be another.
  const Json build = remote.get(path);
  const std::string route = path_of(name_in(build)) + "/artifacts";
  const auto only = arguments.find("--path");
  if (only && !folder && !arguments.has("--json")) {
    remote.download(route + "/" + percent_encode(*only) + "?" + stage_query_in(arguments), print);
    return 0;
  }
  Json list = fetch_list(remote, route + "?" + stage_query_in(arguments));
  if (only) {
    list = with_path(list, *only);
  }
  if (folder) {
    save_all(remote, route, without_repeats(list), *folder);
  }
  return folder && !arguments.has("--json") ? 0
         : build.value("pipeline", false)
             ? print_listing(arguments, list, {"PATH", "SIZE", "STAGE"}, stage_artifact_row)
             : print_listing(arguments, list, {"PATH", "SIZE"}, artifact_row);
}

}  // namespace drover::cli
