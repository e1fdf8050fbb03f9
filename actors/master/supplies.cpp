#include "actors/master/supplies.hpp"

#include <fmt/core.h>

#include "actors/blobs/tool_listing.hpp"
#include "actors/master/farm_calls.hpp"
#include "actors/master/mirrors/download.hpp"
#include "actors/prefetch/library.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/wording.hpp"
#include "messages/mirror_actors.hpp"

namespace drover {
namespace {

using namespace farm_calls;

/// Builds can read all of such a mirror, so it must not lead to the master's keys.
void check_mirror_folder(const std::string& url, const fs::path& home) {
  constexpr std::string_view scheme = "file://";
  if (!url.starts_with(scheme)) {
    return;
  }
  const fs::path folder = url.substr(scheme.size());
  if (url.find('%') != std::string::npos || !fs::is_directory(folder)) {
    throw Error(Error::Kind::invalid,
                "the master has no folder " + wording::quote(folder.string()));
  }
  const auto holds = [](const fs::path& outer, const fs::path& inner) {
    return *fs::canonical(inner).lexically_relative(fs::canonical(outer)).begin() != "..";
  };
  if (holds(folder, home) || holds(home, folder) || holds("/proc", folder)) {
    throw Error(Error::Kind::invalid, "a mirror's folder must lie apart from the master's home");
  }
}

template <class Order>
void change_mirrors(const MasterContext& context, Order order) {
  call<Result<Done>>(find<MirrorsActor>(context, "mirrors"), std::move(order), change_patience)
      .value();
}

}  // namespace

std::vector<ToolRecord> Supplies::tools() const {
  return context_.database.read(store::ListTools{});
}

ToolRecord Supplies::put_tool(const std::string& name, const Digest& listing) const {
  check_name("tool", name);
  BlobStore& store = context_.library->blobs;
  const auto lacks = [](const std::string& what) {
    return Error(Error::Kind::conflict,
                 fmt::format("the master lacks {}; upload it before the tool", what));
  };
  const auto blob = result_of([&] { return store.open(listing); });
  if (!blob || !store.has(listing, blob.value()->size)) {
    throw lacks("the listing");
  }
  const std::string text =
      File(blob.value()->file, O_RDONLY)
          .read_at(0, std::min(blob.value()->size, limits::tool_listing_bytes + 1));
  for (const ToolEntry& entry : parse_listing(text)) {
    if (entry.has_blob() && !store.has(entry.digest, entry.size)) {
      throw lacks("the file " + wording::quote(entry.path));
    }
  }
  return commit(context_, store::PutTool{describe_tool(name, text)});
}

void Supplies::remove_tool(const std::string& name) const {
  commit(context_, store::RemoveTool{name});
}

bool Supplies::has_all_of(const ToolVersion& tool) const {
  const fs::path& folder = context_.library->blobs.folder();
  const ToolBlobs blobs = blobs_of(tool, folder);
  return !blobs.empty() && std::ranges::all_of(blobs, [&](const auto& blob) {
    return fs::exists(folder / blob_file_name(blob.first));
  });
}

std::vector<std::string> Supplies::incomplete_tools() const {
  std::vector<std::string> names;
  for (const ToolRecord& tool : tools()) {
    if (!has_all_of(tool.current)) {
      names.push_back(tool.current.name);
    }
  }
  return names;
}

void Supplies::check_jars(const Job& job) const {
  for (const ClassPath& class_path : job.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      if (!context_.library->blobs.has(file.digest, file.size)) {
        throw Error(
            Error::Kind::conflict,
            fmt::format("the master lacks the jar /{}; upload it before the job", file.path));
      }
    }
  }
}

std::vector<MirrorRecord> Supplies::mirrors() const {
  return sight_.shared(context_.database.read(store::ListMirrors{}), &MirrorRecord::teams);
}

ActorStatus Supplies::mirror_status(const std::string& name) const {
  return status_of_actor(context_, "mirror", name);
}

void Supplies::put_mirror(MirrorRecord mirror, bool keeps_teams) const {
  check_name("mirror", mirror.name);
  check_teams(mirror.teams);
  if (!mirror.credentials.empty()) {
    check_variables("credentials", {{mirror.credentials, ""}});
  }
  mirror.url = checked_mirror_url(mirror.url);
  check_mirror_folder(mirror.url, context_.settings.home);
  change_mirrors(context_, PutMirror{std::move(mirror), keeps_teams});
}

void Supplies::remove_mirror(const std::string& name) const {
  change_mirrors(context_, RemoveMirror{name});
}

std::vector<BlobRef> Supplies::blobs_for(const Job& job) const {
  Library& library = *context_.library;
  std::vector<BlobRef> blobs;
  for (const ClassPath& class_path : job.class_paths()) {
    for (const ClassPathFile& file : class_path.files) {
      blobs.push_back(library.blobs.open(file.digest));
    }
  }
  for (const ToolVersion& tool : context_.database.read(store::GetToolsOf{job})) {
    for (const auto& [digest, size] : blobs_of(tool, library.blobs.folder())) {
      blobs.push_back(library.blobs.open(digest));
    }
  }
  for (const Work* work : job.works()) {
    const std::string name =
        recorded_name(job.name, work == &job ? "" : static_cast<const Stage*>(work)->name);
    for (const auto& [path, mirror] : library.recorded_sets.find(name, work->mirrors)) {
      const auto found =
          try_call<Result<FoundFile>>(find<MirrorActor>(context_, "mirror", work->mirrors[mirror]),
                                      FindFile{path, FindFile::Need::cached}, read_patience);
      if (found && *found && found->value().blob) {
        blobs.push_back(found->value().blob);
      }
    }
  }
  return blobs;
}

}  // namespace drover
