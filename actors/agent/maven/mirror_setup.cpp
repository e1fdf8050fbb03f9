#include "actors/agent/maven/mirror_setup.hpp"

#include "actors/agent/workspaces.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// The wrapper downloads with curl or wget, which would take even loopback to a proxy.
void bypass_proxy(Environment& environment) {
  for (const char* proxy : {"http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY"}) {
    if (environment.contains(proxy)) {
      const std::string direct = environment.contains("no_proxy")   ? environment["no_proxy"]
                                 : environment.contains("NO_PROXY") ? environment["NO_PROXY"]
                                                                    : "";
      if (direct != "*") {
        environment["no_proxy"] = environment["NO_PROXY"] =
            direct.empty() ? "127.0.0.1" : direct + ",127.0.0.1";
      }
      return;
    }
  }
}

/// Gradle takes long to fill an empty one, so it lasts.
fs::path own_gradle_home(const fs::path& workspace) {
  return lasting_folder_of(workspace) / "gradle";
}

/// The settings in the agent's usual home still hold in the workspace's own.
void prepare_gradle(const Environment& environment, const fs::path& workspace) {
  const fs::path folder = fs::absolute(environment.at("GRADLE_USER_HOME"), workspace);
  const fs::path script = folder / "init.d" / "drover-mirrors.gradle";
  if (read_file_if_exists(script) != gradle_init_script()) {
    fs::create_directories(script.parent_path());
    const File folder_lock(script.parent_path(), O_RDONLY);  // Builds may share the home.
    folder_lock.lock();
    replace_file(script, gradle_init_script());
  }
  if (folder == own_gradle_home(workspace) && environment.contains("HOME")) {
    const fs::path usual = fs::path(environment.at("HOME")) / ".gradle" / "gradle.properties";
    boost::system::error_code is_there;
    if (fs::exists(usual, is_there)) {
      fs::create_symlink(usual, folder / usual.filename(), is_there);
    }
  }
}

}  // namespace

fs::path local_repository_of(const fs::path& workspace) {
  return temporary_folder_of(workspace) / ".m2" / "repository";
}

void prepend_words(Environment& environment, const std::string& name, const std::string& words) {
  std::string& value = environment[name];
  value = value.empty() ? words : words + " " + value;
}

MirrorSetup::MirrorSetup(const SupplyFolder& folder, fs::path workspace, const Fd& socket)
    : extension_(folder.maven()), workspace_(std::move(workspace)), endpoint_(folder, socket) {
  if (!fits_in_options(extension_)) {
    throw Error(Error::Kind::invalid,
                "Maven's start script would take the path " + extension_.string() +
                    " apart; give the agent a home of letters, digits and \"/._-\" alone");
  }
  fs::create_directory(extension_);
  replace_file(extension_ / "extension.jar", maven_extension_jar());
  replace_file(extension_ / "starter.jar", maven_starter_jar());
}

void MirrorSetup::prepare(Environment& environment) const {
  const fs::path repository = local_repository_of(workspace_);
  environment["MAVEN_MIRROR_URL"] = environment["MVNW_REPOURL"] = endpoint_.url();
  environment["MAVEN_MIRROR_SUPPLIES"] = extension_.parent_path().string();
  environment["MAVEN_MIRROR_REPOSITORY"] = repository.string();
  // The wrapper keeps a Maven for each URL, and this one is never the same.
  environment.try_emplace("MAVEN_USER_HOME", repository.parent_path().string());
  // Maven's script reads this one as it does MAVEN_OPTS, which steps often replace.
  prepend_words(environment, "MAVEN_DEBUG_OPTS",
                "-javaagent:" + (extension_ / "starter.jar").string() + "=" + extension_.string());
  // A wrapper that is a jar starts Maven by itself, with these arguments.
  prepend_words(environment, "MAVEN_CONFIG",
                "-Dmaven.ext.class.path=" + (extension_ / "extension.jar").string() +
                    " -Dmaven.repo.local=" + repository.string());
  bypass_proxy(environment);
  environment.try_emplace("GRADLE_USER_HOME", own_gradle_home(workspace_).string());
}

void MirrorSetup::prepare_files(const Environment& environment) const {
  result_of([&] { prepare_gradle(environment, workspace_); });  // Most builds have no use for it.
}

}  // namespace drover
