#include "actors/jars/class_path_resolver.hpp"

#include <glob.h>

#include <algorithm>
#include <set>

#include "actors/blobs/blob_store.hpp"
#include "actors/jars/ascii_path.hpp"
#include "actors/jars/manifest.hpp"
#include "actors/jars/zip_archive.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

std::string without_root(const fs::path& absolute) { return absolute.relative_path().string(); }

fs::file_status status_of(const fs::path& path) {
  boost::system::error_code unreachable;
  return fs::status(path, unreachable);
}

std::string escaped_for_glob(const std::string& text) {
  std::string escaped;
  for (const char letter : text) {
    escaped += std::string_view("*?[\\").find(letter) == std::string_view::npos ? "" : "\\";
    escaped += letter;
  }
  return escaped;
}

std::vector<fs::path> matches_of(const std::string& pattern, const fs::path& base) {
  if (const fs::path literal = fs::absolute(pattern, base); fs::exists(status_of(literal))) {
    return {literal};
  }
  const std::string prefix = pattern.starts_with('/') ? "" : escaped_for_glob(base.string()) + "/";
  // To java -cp, a bare star means the jars in a folder.
  const bool jars_only = fs::path(pattern).filename() == "*";
  std::set<std::string> found;
  glob_t matches{};
  if (::glob((prefix + pattern).c_str(), GLOB_NOSORT, nullptr, &matches) == 0) {
    found.insert(matches.gl_pathv, matches.gl_pathv + matches.gl_pathc);
  }
  ::globfree(&matches);
  std::erase_if(found, [&](const std::string& path) {
    return !fs::exists(status_of(path)) ||
           (jars_only && !path.ends_with(".jar") && !path.ends_with(".JAR"));
  });
  return {found.begin(), found.end()};
}

/// Keeps a jar's own name, even if that is a link's.
fs::path entry_for(const fs::path& match) {
  return fs::is_directory(match) ? fs::canonical(match)
                                 : fs::canonical(match.parent_path()) / match.filename();
}

}  // namespace

/// Walks one class path in the JVM's order: each jar, and then what its manifest names.
class ClassPathResolver::Search {
 public:
  explicit Search(ClassPathResolver& resolver) : resolver_(resolver) {}

  void add_entry(const fs::path& entry) {
    found_.entries.push_back(without_root(entry));
    // The JVM resolves the links of -cp, but not those in a manifest.
    const fs::path real = fs::canonical(entry);
    add_link(entry, real);
    pending_.push_back(real);
    while (!pending_.empty()) {
      const fs::path next = pending_.back();
      pending_.pop_back();
      if (const auto outcome = result_of([&] { visit(next, next == real); }); !outcome) {
        throw Error(Error::Kind::invalid, "cannot put " + printable(next.string()) +
                                              " on the class path: " + outcome.error().what());
      }
    }
  }

  ClassPath finish() {
    for (const std::string& twin : twins_) {
      if (visited_.contains("/" + twin) && std::ranges::count(found_.entries, twin) == 0) {
        found_.entries.push_back(twin);
      }
    }
    check_class_path(found_);
    return std::move(found_);
  }

 private:
  void visit(const fs::path& path, bool is_entry) {
    if (visited_.contains(path)) {
      return;
    }
    const fs::path real = fs::canonical(path);
    if (fs::is_directory(real)) {
      add_folder(real);
    } else {
      const auto manifest = result_of([&] { return manifest_of(real); });
      if (!manifest && !is_entry && manifest.error().kind() != Error::Kind::too_large) {
        return;  // The JVM skips it too. It might well read one that is only past our limits.
      }
      add_jar(without_root(path), real, manifest.value());
    }
    visited_.insert(path);
    add_link(path, real);
  }

  static Manifest manifest_of(const fs::path& jar) {
    if (!fs::is_regular_file(jar)) {
      throw Error(Error::Kind::invalid, "it is neither a jar nor a folder");
    }
    return read_manifest(File(jar, O_RDONLY));
  }

  void add_folder(const fs::path& real) {
    if (is_new(real)) {
      const fs::path zip = resolver_.new_scratch_file();
      zip_folder(real, zip);
      add_file(real, zip, true);
    }
  }

  void add_jar(const std::string& reached_as, const fs::path& real, const Manifest& manifest) {
    if (fs::file_size(real) > blob_size_limit) {
      throw Error(Error::Kind::too_large, "it is larger than 2 GiB");
    }
    const std::vector<std::string> urls = follow(reached_as, manifest);
    if (!is_new(real)) {
      return;
    }
    fs::path source = real;
    if (urls != manifest.class_path()) {
      source = resolver_.new_scratch_file();
      copy_zip_with_entry(real, source, manifest.entry_name, manifest.with_class_path(urls));
    }
    add_file(real, source, false);
  }

  /// Queues what the manifest names, and returns the URLs that it should have on an agent.
  std::vector<std::string> follow(const std::string& jar, const Manifest& manifest) {
    std::vector<std::string> urls = manifest.class_path();
    std::vector<fs::path> targets;
    for (std::string& url : urls) {
      const auto target = follow_manifest_url(jar, url);
      if (!target) {
        continue;
      }
      const fs::path path = "/" + target->path;
      if (status_of(path).type() == (target->is_folder ? fs::directory_file : fs::regular_file)) {
        targets.push_back(path);
      }
      ManifestTarget on_agent = *target;
      on_agent.path = ascii_path(target->path);
      if (!target->is_absolute &&
          follow_manifest_url(ascii_path(jar), url)->path == on_agent.path) {
        continue;
      }
      if (manifest.is_signed) {
        twins_.push_back(target->path);
      } else {
        url = relative_manifest_url(ascii_path(jar), on_agent);
      }
    }
    pending_.insert(pending_.end(), targets.rbegin(), targets.rend());
    return urls;
  }

  bool is_new(const fs::path& real) { return placed_.insert(real).second; }

  void add_file(const fs::path& real, const fs::path& source, bool is_folder) {
    if (found_.files.size() == limits::class_path_files) {
      throw Error(Error::Kind::too_large,
                  fmt::format("a class path may have at most {} jars", limits::class_path_files));
    }
    const File file(source, O_RDONLY);
    const Digest digest{sha256_of(file)};
    resolver_.sources_.emplace(digest, source);
    found_.files.push_back({without_root(real), digest, file.size(), is_folder});
  }

  void add_link(const fs::path& path, const fs::path& real) {
    if (path != real && is_new(path)) {
      found_.links.push_back({without_root(path), without_root(real)});
    }
  }

  ClassPathResolver& resolver_;
  ClassPath found_;
  std::vector<fs::path> pending_;  ///< The next is last.
  std::set<fs::path> visited_;
  std::set<fs::path> placed_;
  /// What signed manifests name absolutely, or not in ASCII. Those can't be rewritten, so -cp lists
  /// these as well.
  std::vector<std::string> twins_;
};

ClassPathResolver::~ClassPathResolver() {
  if (!scratch_.empty()) {
    result_of([this] { remove_tree(scratch_); });
  }
}

ClassPath ClassPathResolver::resolve(const std::vector<std::string>& patterns,
                                     const fs::path& base) {
  Search search(*this);
  for (const std::string& pattern : patterns) {
    const std::vector<fs::path> matches = matches_of(pattern, fs::absolute(base));
    if (matches.empty()) {
      const std::string where =
          pattern.starts_with('/') ? "" : " in " + fs::absolute(base).string();
      throw Error(Error::Kind::not_found,
                  printable("the class path entry \"" + pattern + "\" matches no jar or folder" +
                            where + "; check the path on this machine"));
    }
    for (const fs::path& match : matches) {
      search.add_entry(entry_for(match));
    }
  }
  return search.finish();
}

fs::path ClassPathResolver::source_of(const Digest& digest) const { return sources_.at(digest); }

fs::path ClassPathResolver::new_scratch_file() {
  if (scratch_.empty()) {
    std::string name = (fs::temp_directory_path() / "drover-jars-XXXXXX").string();
    if (::mkdtemp(name.data()) == nullptr) {
      throw_errno("cannot create " + name);
    }
    scratch_ = name;
  }
  return scratch_ / random_hex(8);
}

}  // namespace drover
