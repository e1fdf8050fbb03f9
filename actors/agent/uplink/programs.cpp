#include "actors/agent/uplink/programs.hpp"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <sstream>
#include <thread>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "actors/platform/process.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

constexpr int current_format = 1;
constexpr std::uint64_t manifest_limit = 128 * 1024UL;
/// A younger draft may be one that `drover spawn` is filling.
constexpr std::time_t draft_seconds = 3600;

bool holds(const fs::path& folder, const BundleFile& wanted) {
  const auto sum = result_of([&] { return sha256_of(File(folder / wanted.name, O_RDONLY)); });
  return sum && Digest{sum.value()} == wanted.digest;
}

void download(const BundleFile& wanted, const fs::path& folder, const Programs::Ask& ask) {
  const File file(folder / wanted.name, O_WRONLY | O_CREAT | O_EXCL, 0755);
  ask("file " + wanted.name, wanted.size, [&](std::string_view bytes) { file.write(bytes); });
  file.sync();
  if (!holds(folder, wanted)) {
    throw Error(Error::Kind::unavailable, wanted.name + " does not match its digest");
  }
}

bool runs_here(const fs::path& bundle) {
  Command command{bundle_command(bundle)};
  command.arguments.emplace_back("--version");
  const auto status = result_of([&] { return Process(command).wait(); });
  return status && status.value() == 0;
}

std::vector<std::string> own_arguments() {
  std::vector<std::string> words;
  std::istringstream line(read_file("/proc/self/cmdline"));
  for (std::string word; std::getline(line, word, '\0');) {
    words.push_back(word);
  }
  const auto command = running_bundle() ? std::ssize(bundle_command({})) : 1;
  return {words.begin() + std::min(command, std::ssize(words)), words.end()};
}

}  // namespace

fs::path Programs::fetch(const Ask& ask) const {
  std::string text;
  ask("manifest", manifest_limit, [&](std::string_view bytes) { text += bytes; });
  const auto manifest = BundleManifest::parse(text);
  if (manifest.architecture != machine_architecture()) {
    throw Error(Error::Kind::conflict,
                fmt::format("the master's program is for {} and this machine is {}, so install "
                            "drover {} here yourself",
                            manifest.architecture, machine_architecture(), manifest.version));
  }
  fs::path folder = home_ / manifest.folder();
  if (running_bundle() && running_bundle()->filename() == folder.filename()) {
    throw Error(Error::Kind::conflict,
                "the master offers the very program that runs here; restart the master");
  }
  if (!std::ranges::all_of(manifest.files,
                           [&](const BundleFile& file) { return holds(folder, file); })) {
    install(manifest, ask);
  }
  if (!runs_here(folder)) {
    remove_tree(folder);
    throw Error(
        Error::Kind::conflict,
        fmt::format("the master's program does not run from {}, so install drover {} here yourself",
                    root().string(), manifest.version));
  }
  return folder;
}

void Programs::install(const BundleManifest& manifest, const Ask& ask) const {
  // What an interrupted attempt has left in the draft is kept, if it is right.
  const fs::path draft = root() / "fetched.part";
  const fs::path folder = home_ / manifest.folder();
  create_folder_durably(draft);
  for (const auto& entry : std::vector<fs::directory_entry>(fs::directory_iterator(draft), {})) {
    const auto file =
        std::ranges::find(manifest.files, entry.path().filename().string(), &BundleFile::name);
    if (file == manifest.files.end() || !holds(draft, *file)) {
      fs::remove(entry.path());
    }
  }
  for (const BundleFile& file : manifest.files) {
    if (!fs::exists(draft / file.name) && !borrow(file, draft / file.name)) {
      download(file, draft, ask);
    }
  }
  sync_folder(draft);
  remove_tree(folder);
  fs::rename(draft, folder);
  sync_folder(root());
}

bool Programs::borrow(const BundleFile& file, const fs::path& target) const {
  return std::any_of(fs::directory_iterator(root()), {}, [&](const fs::directory_entry& other) {
    return holds(other.path(), file) &&
           ::link((other.path() / file.name).c_str(), target.c_str()) == 0;
  });
}

void Programs::settle() const {
  if (!fs::exists(root())) {
    return;
  }
  const std::string own = running_bundle().value_or("").filename().string();
  if (own.empty()) {
    fs::remove(root() / "current");
  } else {
    replace_file_durably(root() / "current",
                         fmt::format("{} {} {}\n", current_format, own, program_version()));
  }
  for (const auto& entry : std::vector<fs::directory_entry>(fs::directory_iterator(root()), {})) {
    const std::string name = entry.path().filename().string();
    const bool is_abandoned =
        name.ends_with(".part") &&
        fs::last_write_time(entry.path()) + draft_seconds < std::time(nullptr);
    if (is_abandoned || (Digest::from_hex(name) && name != own)) {
      remove_tree(entry.path());
    }
  }
}

std::optional<fs::path> Programs::successor() const {
  const auto current = result_of([&] { return read_file(root() / "current"); });
  int format = 0;
  std::string name;
  std::string version;
  std::istringstream(current ? current.value() : "") >> format >> name >> version;
  // A bundle never defers to another, so this can't go round in circles.
  const bool has_one = !running_bundle() && format == current_format && Digest::from_hex(name) &&
                       version != program_version() && runs_here(root() / name);
  return has_one ? std::optional(root() / name) : std::nullopt;
}

void switch_to(const fs::path& bundle) {
  std::vector<std::string> words = bundle_command(bundle);
  std::ranges::move(own_arguments(), std::back_inserter(words));
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  set_open_file_limit(
      raise_open_file_limit());  // Builds get the limit that the program begins with.
  ::execv(pointers[0], pointers.data());
  throw_errno("cannot run the program in " + bundle.string());
}

void reap_inherited_children() {
  if (!running_bundle()) {
    return;
  }
  for (const pid_t process : descendants_of(::getpid())) {
    if (::waitpid(process, nullptr, WNOHANG) == 0) {
      std::thread([process] { result_of([&] { wait_for_process(process); }); }).detach();
    }
  }
}

}  // namespace drover
