// Puts together what a java step starts with: a view, the launcher if it is needed, and a command.
#pragma once

#include "actors/jvm/jvm.hpp"
#include "actors/jvm/view.hpp"
#include "messages/java_launch.hpp"

namespace drover {

/// The Class-Path of each jar's manifest, read once. For one thread at a time.
class ManifestUrls {
 public:
  /// The manifest must have arrived.
  const std::vector<std::string>& of(const CachedBlob& jar);

 private:
  std::map<fs::path, std::vector<std::string>> urls_;
};

struct LaunchSite {
  fs::path folder;        ///< The step's own. Like the next, it has no link in its path.
  fs::path shared_views;  ///< For class paths whose jars are all there.
  Jvm jvm;
  std::shared_ptr<ManifestUrls> manifests;
  bool may_share_view = true;
};

/// What makes this run, or later ones, faster. Each is left out where it doesn't fit.
struct LaunchAids {
  fs::path archive;           ///< For class-data sharing, or empty.
  bool list_classes = false;  ///< For the next archive.
  bool trace = false;         ///< For the master's profile, even if no jar is missing.
};

/// Whether the JVM can start there with jars missing.
bool can_stream(const LaunchSite& site);

/// `jars` has one element for each of the class path's files. Each is verified, or has its outline.
JavaLaunch make_launch(const LaunchSite& site, const JavaStep& step,
                       const std::vector<JarState>& jars, const LaunchAids& aids);

/// What follows `-cp`. A class path too long for one argument goes into a file in `folder`.
std::string class_path_argument(const fs::path& folder, const fs::path& view,
                                const ClassPath& class_path);

/// The jar built from launcher/, which the build embeds.
std::string_view launcher_jar();

}  // namespace drover
