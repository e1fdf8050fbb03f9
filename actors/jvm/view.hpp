// A view is a class path laid out below a folder as it was on the submitting machine, so that file
// names, links and relative Class-Path entries mean what they meant there.
#pragma once

#include <set>
#include <vector>

#include "actors/blobs/blob_cache.hpp"
#include "messages/class_path.hpp"
#include "messages/java_launch.hpp"

namespace drover {

/// A class path's file as it was at one moment.
struct JarState {
  CachedBlob files;
  bool is_verified = false;
};

/// One for each of the class path's files, which the cache must know.
std::vector<JarState> jars_of(const ClassPath& class_path, const BlobCache& cache);

/// Creates it if need be, and returns its path without links.
fs::path real_folder(const fs::path& folder);

/// The same for equal class paths, and fit to be a folder's name.
std::string view_name(const ClassPath& class_path);

/// `jars` has one element for each of the class path's files. A verified jar becomes a hard link,
/// and any other a placeholder. What is right already stays untouched, so JVMs may share a view.
std::vector<Placeholder> lay_out_view(const fs::path& root, const ClassPath& class_path,
                                      const std::vector<JarState>& jars);

/// Of the views in `folder` that aren't in use, removes those whose links alone keep a jar on the
/// disk. The others stay for the daemons that builds have left running, unless there are too many.
void sweep_views(const fs::path& folder, const std::set<std::string>& in_use);
bool has_too_many_views(const fs::path& folder);

}  // namespace drover
