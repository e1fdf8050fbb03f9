#include "actors/jvm/launch.hpp"

#include <algorithm>

#include "actors/jars/ascii_path.hpp"
#include "actors/jars/manifest.hpp"
#include "actors/jars/zip_archive.hpp"
#include "actors/jvm/archive_recipe.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/jvm/view.hpp"
#include "config/limits.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Linux refuses a longer argument.
constexpr std::size_t longest_argument = 128 * kibibyte - 1;

/// Manifest entries that lead out of the view, or to a name that is respelled in it: each one's
/// path on this machine, and its twin's.
std::map<std::string, std::string> find_detours(const fs::path& view, const ClassPath& class_path,
                                                const std::vector<JarState>& jars,
                                                ManifestUrls& manifests) {
  std::map<std::string, std::string> detours;
  for (std::size_t index = 0; index < jars.size(); ++index) {
    const ClassPathFile& file = class_path.files[index];
    if (file.is_folder) {
      continue;
    }
    for (const std::string& url : manifests.of(jars[index].files)) {
      if (const auto meant = follow_manifest_url(file.path, url);
          meant && (meant->is_absolute || !is_ascii(meant->path))) {
        const auto here = follow_manifest_url((view / file.path).relative_path().string(), url);
        detours["/" + here->path] = (view / ascii_path(meant->path)).string();
      }
    }
  }
  return detours;
}

/// Fields that each end in a zero byte. Plan.java reads them. The launcher reads those of the
/// class path's jars that `jars` has, and so traces them.
std::string write_plan(const fs::path& view, const ClassPath& class_path,
                       const std::map<std::string, std::string>& detours,
                       const std::vector<JarState>& jars) {
  std::string plan;
  const auto add = [&](const std::string& field) { plan.append(field).push_back('\0'); };
  add(std::to_string(detours.size()));
  for (const auto& [from, to] : detours) {
    add(from);
    add(to);
  }
  for (std::size_t index = 0; index < jars.size(); ++index) {
    const ClassPathFile& file = class_path.files[index];
    if (file.is_folder) {
      continue;
    }
    add(std::to_string(index));
    add(jars[index].files.folder().string());
    add(jars[index].is_verified ? "whole" : "arriving");
    add(std::to_string(1 +
                       std::ranges::count(class_path.links, file.path, &ClassPathLink::target)));
    add((view / file.path).string());
    for (const ClassPathLink& link : class_path.links) {
      if (link.target == file.path) {
        add((view / link.path).string());
      }
    }
  }
  return plan;
}

/// The classes are loaded from a folder on the boot class path, which is searched before any
/// placeholder is. The jar can't go there, as its manifest would hide the program's own. It is
/// behind a link, so that a launcher that fails can still take it off the class path.
std::vector<std::string> install_launcher(const fs::path& folder) {
  const fs::path jar = folder / "launcher.jar";
  const fs::path classes = folder / "launcher";
  replace_file(folder / "launcher-target.jar", launcher_jar());
  fs::remove(jar);
  fs::create_symlink("launcher-target.jar", jar);
  unzip(jar, classes);
  remove_tree(classes / "META-INF");
  return {"-Xbootclasspath/a:" + classes.string(),
          "-javaagent:" + jar.string() + "=" + folder.string()};
}

}  // namespace

const std::vector<std::string>& ManifestUrls::of(const CachedBlob& jar) {
  if (urls_.size() > 2 * limits::class_path_files) {
    urls_.clear();
  }
  if (!urls_.contains(jar.folder())) {
    const auto urls =
        result_of([&] { return read_manifest(File(jar.data(), O_RDONLY)).class_path(); });
    if (!urls) {  // The next step may be able to read it.
      static const std::vector<std::string> none;
      return none;
    }
    urls_[jar.folder()] = urls.value();
  }
  return urls_[jar.folder()];
}

std::string class_path_argument(const fs::path& folder, const fs::path& view,
                                const ClassPath& class_path) {
  if (view.string().find(':') != std::string::npos) {
    throw Error(Error::Kind::invalid, "java can't load classes from " + view.string() +
                                          "; give the agent a home with no colon in its path");
  }
  std::string joined;
  for (const std::string& entry : class_path.entries) {
    joined += (joined.empty() ? "" : ":") + (view / entry).string();
  }
  if (joined.size() <= longest_argument) {
    return joined;
  }
  std::string quoted = "\"";
  for (const char letter : joined) {
    quoted += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
  }
  replace_file(folder / "class-path", quoted + "\"\n");
  return "@" + (folder / "class-path").string();
}

bool can_stream(const LaunchSite& site) {
  // -javaagent ends its jar's path at the first equals sign.
  return site.jvm.takes_launcher && site.folder.string().find('=') == std::string::npos;
}

JavaLaunch make_launch(const LaunchSite& site, const JavaStep& step,
                       const std::vector<JarState>& jars, const LaunchAids& aids) {
  const ClassPath& class_path = step.class_path;
  // A program may write to its class folders, so each step gets its own.
  const bool is_shared = site.may_share_view && std::ranges::all_of(jars, &JarState::is_verified) &&
                         std::ranges::none_of(class_path.files, &ClassPathFile::is_folder);
  const fs::path view =
      is_shared ? site.shared_views / view_name(class_path) : site.folder / layout::view;

  JavaLaunch launch{
      {site.jvm.program.string()}, site.folder.string(), lay_out_view(view, class_path, jars)};
  const auto add = [&](const std::vector<std::string>& arguments) {
    launch.command.insert(launch.command.end(), arguments.begin(), arguments.end());
  };
  const auto detours = find_detours(view, class_path, jars, *site.manifests);
  const bool traces = !launch.placeholders.empty() || (aids.trace && step.stream);
  if (can_stream(site) && (traces || !detours.empty())) {
    replace_file(site.folder / layout::plan,
                 write_plan(view, class_path, detours, traces ? jars : std::vector<JarState>()));
    add(install_launcher(site.folder));
  } else if (is_shared && !aids.archive.empty()) {
    add(options_to_use_archive(site.jvm, aids.archive));
  }
  // The JVM that makes an archive takes no detours, so it might read the agent's own files.
  if (aids.list_classes && detours.empty()) {
    add(options_to_list_classes(site.jvm, site.folder / layout::classes));
  }
  add(step.options);
  add({"-cp", class_path_argument(site.folder, view, class_path), step.main});
  add(step.arguments);
  return launch;
}

}  // namespace drover
