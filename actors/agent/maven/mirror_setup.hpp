// Leads Maven, its wrapper and Gradle to a build's mirrors, with no change to the project.
//
// Maven gets the Java agent in starter/, which adds extension/ to it, and Gradle gets
// mirrors.gradle as an init script. Both read the repository's address from MAVEN_MIRROR_URL, as
// any other program may.
#pragma once

#include "actors/agent/maven/mirror_endpoint.hpp"
#include "actors/platform/process.hpp"

namespace drover {

/// Maven's local repository. It is the build's own, and goes with it.
fs::path local_repository_of(const fs::path& workspace);

class MirrorSetup {
 public:
  /// Starts the endpoint. Throws Error if the folder's path can't be handed to Maven.
  MirrorSetup(const SupplyFolder& folder, fs::path workspace, const Fd& socket = {});

  void prepare(Environment& environment) const;
  /// For each step, since an earlier one may have deleted what Gradle needs. It takes the variables
  /// that prepare() has made.
  void prepare_files(const Environment& environment) const;

 private:
  fs::path extension_;
  fs::path workspace_;
  MirrorEndpoint endpoint_;
};

/// Puts words in front of those that a variable has, so that its own win.
void prepend_words(Environment& environment, const std::string& name, const std::string& words);

// The build embeds these.
std::string_view maven_extension_jar();
std::string_view maven_starter_jar();
std::string_view gradle_init_script();

}  // namespace drover
