#include "actors/blobs/tool_scanner.hpp"

#include <fmt/core.h>

#include <set>

#include "actors/blobs/blob_store.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

using Kind = ToolEntry::Kind;

/// The path of `inner` below `outer`, which is empty for `outer` itself. Both are real paths.
std::optional<std::string> below(const fs::path& outer, const fs::path& inner) {
  const fs::path relative = inner.lexically_relative(outer);
  if (*relative.begin() == "..") {
    return std::nullopt;
  }
  return relative == "." ? "" : relative.string();
}

class Scanner {
 public:
  explicit Scanner(const fs::path& root) : root_(fs::canonical(root)) { scan_folder(root_, ""); }

  /// Files are read last, so that a folder with too many is refused at once.
  ScannedTool finish() {
    std::set<std::string> paths{""};
    for (const auto& [entry, source] : found_) {
      paths.insert(entry.path);
    }
    for (auto& [entry, source] : found_) {
      if (!paths.contains(entry.target)) {
        leave_out(source, "it leads to something that is left out");
        continue;
      }
      if (entry.kind == Kind::file) {
        entry.digest = {sha256_of(File(source, O_RDONLY))};
      }
      if (entry.has_blob()) {
        tool_.sources.emplace(entry.digest, source);
      }
      tool_.listing.push_back(std::move(entry));
    }
    return std::move(tool_);
  }

 private:
  void scan_folder(const fs::path& folder, const std::string& path) {
    folders_.emplace(folder, path);
    for (const fs::path& item : std::set<fs::path>(fs::directory_iterator(folder), {})) {
      scan(item, (path / item.filename()).string());
    }
  }

  void scan(const fs::path& item, const std::string& path) {
    boost::system::error_code fault;
    const bool is_link = fs::is_symlink(fs::symlink_status(item));
    // Boost's canonical() would follow a circle of links for ever, so exists() comes first.
    if (is_link && !fs::exists(item, fault)) {
      return leave_out(item, "it is a link that leads nowhere");
    }
    const fs::path real = is_link ? fs::canonical(item) : item;
    const fs::file_status status = fs::status(real);
    const auto mode = static_cast<std::uint32_t>(status.permissions() & fs::all_all);
    if (const auto inside = is_link ? below(root_, real) : std::nullopt) {
      add({.kind = Kind::link, .path = path, .target = *inside}, item);
    } else if (folders_.contains(real)) {
      add({.kind = Kind::link, .path = path, .target = folders_.at(real)}, item);
    } else if (is_link && below(real, root_)) {
      leave_out(item, "it is a link to a folder that holds the tool itself");
    } else if (fs::is_directory(status)) {
      add({Kind::folder, path, mode}, item);
      scan_folder(real, path);
    } else if (fs::is_regular_file(status)) {
      add({Kind::file, path, mode, fs::file_size(real)}, real);
    } else {
      leave_out(item, "it is neither a file nor a folder");
    }
  }

  void add(ToolEntry entry, const fs::path& source) {
    const auto refuse = [](const fs::path& what, const std::string& fault) {
      throw Error(Error::Kind::too_large, wording::escape(what.string()) + " " + fault);
    };
    if (found_.size() == limits::tool_entries) {
      refuse(root_,
             fmt::format("has more than the {} files, folders and links that a tool may have",
                         limits::tool_entries));
    }
    if (entry.size > blob_size_limit) {
      refuse(source, "is larger than the 2 GiB that a tool's file may have");
    }
    if (entry.path.size() > limits::path_bytes) {
      refuse(root_ / *fs::path(entry.path).begin(),
             fmt::format("holds a path of more than {} bytes", limits::path_bytes));
    }
    found_.emplace_back(std::move(entry), source);
  }

  void leave_out(const fs::path& item, std::string_view why) {
    tool_.warnings.push_back(
        fmt::format("{} is left out: {}", wording::escape(item.string()), why));
  }

  fs::path root_;
  std::map<fs::path, std::string> folders_;  ///< Those that are listed, by their real path.
  std::vector<std::pair<ToolEntry, fs::path>> found_;
  ScannedTool tool_;
};

}  // namespace

ScannedTool scan_tool(const fs::path& folder) {
  try {
    if (!fs::is_directory(folder)) {
      throw Error(Error::Kind::invalid,
                  wording::quote(folder.string()) +
                      " is not a folder; give the one that holds the tool's bin folder");
    }
    return Scanner(folder).finish();
  } catch (const fs::filesystem_error& error) {
    throw Error(Error::Kind::invalid,
                fmt::format("cannot read {}: {}", wording::escape(error.path1().string()),
                            error.code().message()));
  }
}

}  // namespace drover
