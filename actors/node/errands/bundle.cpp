#include "actors/node/errands/bundle.hpp"

#include <fmt/core.h>
#include <link.h>
#include <nss.h>
#include <openssl/crypto.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "actors/platform/hash.hpp"
#include "messages/result.hpp"
#include "messages/version.hpp"

namespace drover {
namespace {

constexpr auto loader_name = "ld.so";
constexpr auto first_line = "drover-bundle 1";
constexpr std::size_t file_limit = 256;
constexpr std::uint64_t size_limit = 4 * gibibyte;

bool is_plain_word(const std::string& word) {
  const auto is_plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           std::string_view("._+-").find(letter) != std::string::npos;
  };
  return !word.empty() && word[0] != '.' && std::ranges::all_of(word, is_plain);
}

/// By the names under which the loader looks for them.
std::map<std::string, fs::path> loaded_libraries() {
  std::map<std::string, fs::path> libraries;
  ::dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t, void* found) {
        const fs::path path = object->dlpi_name;
        if (path.has_parent_path()) {  // The program and the kernel's vDSO have none.
          const bool is_loader = object->dlpi_addr == _r_debug.r_ldbase;
          static_cast<decltype(libraries)*>(found)->emplace(
              is_loader ? loader_name : path.filename().string(), path);
        }
        return 0;
      },
      &libraries);
  return libraries;
}

}  // namespace

BundleManifest BundleManifest::parse(const std::string& text) {
  BundleManifest manifest;
  std::istringstream words(text.starts_with(first_line) ? text.substr(std::strlen(first_line))
                                                        : "");
  words >> manifest.architecture >> manifest.version;
  bool is_sound = is_plain_word(manifest.architecture) && is_plain_word(manifest.version);
  std::uint64_t room = size_limit;
  BundleFile file;
  for (std::string digest; is_sound && words >> digest >> file.size >> file.name;) {
    is_sound = is_plain_word(file.name) && file.size <= room && manifest.files.size() < file_limit;
    room -= file.size;
    file.digest = Digest::from_hex(digest).value_or(Digest{});
    manifest.files.push_back(file);
  }
  if (!is_sound || manifest.text() != text) {
    throw Error(Error::Kind::invalid, "the list of the program's files is malformed or too large");
  }
  return manifest;
}

std::string BundleManifest::text() const {
  std::string text = fmt::format("{} {} {}\n", first_line, architecture, version);
  for (const BundleFile& file : files) {
    text += fmt::format("{} {} {}\n", file.digest.hex(), file.size, file.name);
  }
  return text;
}

fs::path BundleManifest::folder() const {
  return fs::path("programs") / Digest{sha256(text())}.hex();
}

const Bundle& Bundle::own() {
  static const Bundle bundle;
  return bundle;
}

Bundle::Bundle() {
  const fs::path program = running_bundle() ? *running_bundle() / "drover" : "/proc/self/exe";
  files_.emplace("drover", File(program, O_RDONLY));
  const fs::path folder =
      running_bundle().value_or(fs::read_symlink("/proc/self/exe").parent_path());
  if (auto keeper = File::open_if_exists(folder / "drover-keeper")) {
    files_.emplace("drover-keeper", std::move(*keeper));
  }
  for (const auto& [name, path] : loaded_libraries()) {
    files_.emplace(name, File(path, O_RDONLY));
  }
}

const BundleManifest& Bundle::manifest() const {
  const std::lock_guard lock(mutex_);
  if (!manifest_) {
    BundleManifest manifest{machine_architecture(), std::string(program_version())};
    for (const auto& [name, file] : files_) {
      manifest.files.push_back({name, file.size(), {sha256_of(file)}});
    }
    manifest_ = std::move(manifest);
  }
  return *manifest_;
}

const File& Bundle::file(const std::string& name) const {
  const auto found = files_.find(name);
  if (found == files_.end()) {
    throw Error(Error::Kind::not_found, "the program has no such file");
  }
  return found->second;
}

std::string machine_architecture() {
  utsname system{};
  ::uname(&system);
  return system.machine;
}

std::vector<std::string> bundle_command(const fs::path& folder, const std::string& program) {
  // The loader reads $ORIGIN as the program's folder, whose own name might hold a colon.
  return {(folder / loader_name).string(), "--library-path", "$ORIGIN",
          (folder / program).string()};
}

const std::optional<fs::path>& running_bundle() {
  static const auto folder = []() -> std::optional<fs::path> {
    boost::system::error_code unreadable;
    const fs::path started = fs::read_symlink("/proc/self/exe", unreadable);
    return started.filename() == loader_name ? std::optional(started.parent_path()) : std::nullopt;
  }();
  return folder;
}

void shun_host_modules() {
  if (running_bundle()) {
    ::__nss_configure_lookup("hosts", "files dns");  // These two are part of libc itself.
    ::OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
  }
}

}  // namespace drover
