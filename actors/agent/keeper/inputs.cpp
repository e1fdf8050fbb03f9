#include "actors/agent/keeper/inputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "actors/platform/trees.hpp"
#include "actors/streams/artifacts/archive.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {

namespace {

/// Between two looks at the keeper's orders.
constexpr std::uint64_t copy_size = 16 * mebibyte;

}  // namespace

Inputs::Inputs(const BuildFolder& folder, const Plan& plan, BuildOutput& output, KeeperLoop& loop)
    : plan_(plan), output_(output), loop_(loop) {
  if (plan.assignment.inputs.empty()) {
    return;
  }
  std::istringstream files(
      loop.await_answer(folder.inputs(), folder.inputs_refusal()).value_or(""));
  for (std::string file; std::getline(files, file, '\0'); archives_.push_back(file)) {
    for (const Artifact& artifact : entries_of(File(file, O_RDONLY))) {
      add(archives_.size(), artifact);
    }
  }
  for (const auto& [path, source] : files_) {
    if (const auto below = files_.lower_bound(path + "/");
        below != files_.end() && below->first.starts_with(path + "/")) {
      add(below->second.input, {path});  // To one stage it is a file, and to the other a folder.
    }
  }
}

void Inputs::add(std::size_t input, const Artifact& artifact) {
  const Source& known = files_.try_emplace(artifact.path, Source{artifact, input}).first->second;
  if (known.artifact.digest != artifact.digest) {
    const auto& inputs = plan_.assignment.inputs;
    throw Error(Error::Kind::conflict,
                fmt::format("the artifacts of the stages {} and {} differ at {}; choose among them "
                            "with \"inputs\", or give each a path of its own",
                            inputs.at(known.input).stage, inputs.at(input).stage,
                            wording::quote(artifact.path)));
  }
}

void Inputs::put() {
  const auto files = std::exchange(files_, {});
  std::map<std::size_t, std::vector<const Artifact*>> by_input;
  for (const auto& [path, source] : files) {
    by_input[source.input].push_back(&source.artifact);
  }
  for (const auto& [input, artifacts] : by_input) {
    fs::create_directories(plan_.workspace);
    const FolderBeneath workspace(plan_.workspace);
    const File archive(archives_[input], O_RDONLY);
    std::uint64_t bytes = 0;
    for (const Artifact* artifact : artifacts) {
      copy(archive, *artifact, workspace);
      bytes += artifact->size;
    }
    output_.say(fmt::format("Took {} from stage {}, {}",
                            wording::count_of(artifacts.size(), "file"),
                            plan_.assignment.inputs[input].stage, describe_size(bytes)));
  }
}

void Inputs::copy(const File& archive, const Artifact& artifact, const FolderBeneath& workspace) {
  const Fd parent = workspace.parent_of(artifact.path, FolderBeneath::Missing::replace);
  const fs::path name = fs::path(artifact.path).filename();
  if (::unlinkat(parent.get(), name.c_str(), 0) != 0 && errno == EISDIR) {
    // By the descriptor, as a step of another stage may put a link in the path meanwhile.
    discard_tree(fs::path("/proc/self/fd") / std::to_string(parent.get()) / name);
  }
  const Fd file(::openat(parent.get(), name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                         artifact.is_executable ? 0777 : 0666));
  auto offset = static_cast<off_t>(artifact.offset);
  for (std::uint64_t left = artifact.size; !file || left > 0;) {
    const ssize_t count =
        file ? ::sendfile(file.get(), archive.fd(), &offset, std::min(left, copy_size)) : -1;
    if (count <= 0) {
      throw_errno("cannot write the input " + wording::quote(artifact.path));
    }
    left -= static_cast<std::uint64_t>(count);
    loop_.wait({});
    if (loop_.interruption()) {
      throw std::runtime_error("it was interrupted");
    }
  }
}

}  // namespace drover
