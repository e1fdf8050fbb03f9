#include "actors/jvm/view.hpp"

#include <algorithm>

#include "actors/jars/zip_archive.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/platform/hash.hpp"

namespace drover {
namespace {

constexpr int view_limit = 256;

bool has_dropped_jar(const fs::path& view) {
  return std::any_of(fs::recursive_directory_iterator(view), {}, [](const fs::path& file) {
    return fs::is_regular_file(fs::symlink_status(file)) && fs::hard_link_count(file) == 1;
  });
}

void make_room(const fs::path& path) {
  fs::create_directories(path.parent_path());
  remove_tree(path);
}

void place_jar(const fs::path& path, const CachedBlob& jar) {
  boost::system::error_code failure;
  if (fs::equivalent(jar.data(), path, failure)) {
    return;
  }
  make_room(path);
  fs::create_hard_link(jar.data(), path, failure);
  if (failure) {
    fs::copy_file(jar.data(), path);
    fs::last_write_time(path, layout::blob_time);
  }
}

void place_placeholder(const fs::path& path, std::uint64_t size) {
  make_room(path);
  File(path, O_WRONLY | O_CREAT | O_EXCL).resize(size);
  fs::last_write_time(path, layout::blob_time);
}

void place_link(const fs::path& root, const ClassPathLink& link) {
  // Below a link to a class folder, the file is there already, and a new link would lead astray.
  for (fs::path above = link.path; !above.empty(); above = above.parent_path()) {
    if (fs::is_symlink(fs::symlink_status(root / above))) {
      return;
    }
  }
  const fs::path path = root / link.path;
  if (!fs::is_directory(path)) {
    make_room(path);
    fs::create_symlink((root / link.target).lexically_relative(path.parent_path()), path);
  }
}

}  // namespace

std::vector<JarState> jars_of(const ClassPath& class_path, const BlobCache& cache) {
  std::vector<JarState> jars;
  for (const ClassPathFile& file : class_path.files) {
    jars.push_back({cache.at(file.digest).files, cache.at(file.digest).is_verified()});
  }
  return jars;
}

fs::path real_folder(const fs::path& folder) {
  fs::create_directories(folder);
  return fs::canonical(folder);
}

std::string view_name(const ClassPath& class_path) {
  Sha256 hash;
  const auto add = [&](const std::string& text) { hash.add({text.c_str(), text.size() + 1}); };
  for (const ClassPathFile& file : class_path.files) {
    add(file.path);
    add(file.digest.hex());
  }
  for (const ClassPathLink& link : class_path.links) {
    add("/" + link.path);
    add(link.target);
  }
  return Digest{hash.finish()}.hex().substr(0, 32);
}

std::vector<Placeholder> lay_out_view(const fs::path& root, const ClassPath& class_path,
                                      const std::vector<JarState>& jars) {
  const auto& files = class_path.files;
  // Folders come first, because a jar may lie in one.
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (files[index].is_folder) {
      unzip(jars[index].files.data(), root / files[index].path);
    }
  }
  std::vector<Placeholder> placeholders;
  for (std::uint32_t index = 0; index < files.size(); ++index) {
    const fs::path path = root / files[index].path;
    if (files[index].is_folder) {
      continue;
    }
    if (jars[index].is_verified) {
      place_jar(path, jars[index].files);
    } else {
      place_placeholder(path, files[index].size);
      placeholders.push_back({path.string(), jars[index].files.folder().string(), index});
    }
  }
  for (const ClassPathLink& link : class_path.links) {
    place_link(root, link);
  }
  return placeholders;
}

void sweep_views(const fs::path& folder, const std::set<std::string>& in_use) {
  const bool has_too_many = has_too_many_views(folder);
  for (const fs::path& view : std::vector<fs::path>(fs::directory_iterator(folder), {})) {
    if (!in_use.contains(view.filename().string()) && (has_too_many || has_dropped_jar(view))) {
      remove_tree(view);
    }
  }
}

bool has_too_many_views(const fs::path& folder) {
  return std::distance(fs::directory_iterator(folder), {}) > view_limit;
}

}  // namespace drover
