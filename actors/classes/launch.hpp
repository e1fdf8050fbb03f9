// Puts together what a java step starts with: a view, the launcher if it is needed, and a command.
#pragma once

#include "actors/classes/cached_jar.hpp"
#include "actors/classes/jvm.hpp"
#include "messages/java_launch.hpp"

namespace drover {

struct LaunchSite {
  fs::path folder;        ///< The step's own. Like the next, it has no link in its path.
  fs::path shared_views;  ///< For class paths whose jars are all there.
  Jvm jvm;
};

/// Whether the JVM can start there with jars missing.
bool can_stream(const LaunchSite& site);

/// `jars` has one element for each of the class path's files. Each is verified, or has its outline.
JavaLaunch make_launch(const LaunchSite& site, const JavaStep& step,
                       const std::vector<CachedJar*>& jars);

/// The jar built from launcher/, which the build embeds.
std::string_view launcher_jar();

}  // namespace drover
