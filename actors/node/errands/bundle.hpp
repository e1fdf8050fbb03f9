// A bundle is drover with all that it needs to run on any Linux of its architecture: the program,
// its keeper, their loader and every library, libc included. It is installed as one flat folder.
#pragma once

#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "actors/platform/file.hpp"
#include "messages/ids.hpp"

namespace drover {

struct BundleFile {
  std::string name;  ///< Letters, digits and ._+- only. Every file is installed as executable.
  std::uint64_t size = 0;
  Digest digest;
};

/// As text, in every version:
///
///     drover-bundle 1 ARCHITECTURE VERSION
///     SHA256 SIZE NAME                         for each file
struct BundleManifest {
  std::string architecture;  ///< As `uname -m` prints it.
  std::string version;
  std::vector<BundleFile> files;

  /// Throws Error unless it is well formed, with at most 256 files and 4 GiB.
  static BundleManifest parse(const std::string& text);
  std::string text() const;
  /// Where it is installed, relative to an agent's home: programs/SHA256, of text(). The folder is
  /// filled under a name that ends in ".part" and then renamed, so one that exists is whole.
  fs::path folder() const;
};

/// The running program's own bundle. Any thread may use it.
class Bundle {
 public:
  /// The first call opens the files, which keeps them as they are even if a package replaces them.
  /// So a master calls it as it starts.
  static const Bundle& own();

  /// The first call reads every file, so it is not for an actor's turn.
  const BundleManifest& manifest() const;
  /// Read it with read_at(). Throws Error if the bundle has no such file.
  const File& file(const std::string& name) const;

 private:
  Bundle();

  std::map<std::string, File> files_;
  mutable std::mutex mutex_;
  mutable std::optional<BundleManifest> manifest_;
};

std::string machine_architecture();

/// The words that run a program of the bundle in `folder`; its own arguments follow. They set no
/// variable, so the program's children use the machine's libraries. A shell needs each one quoted.
std::vector<std::string> bundle_command(const fs::path& folder,
                                        const std::string& program = "drover");

/// The folder of the installed bundle from which this process runs, if it does.
const std::optional<fs::path>& running_bundle();

/// If this process runs from a bundle, keeps its libc and OpenSSL from loading the machine's
/// modules, which are made for other versions. Call it before any name lookup or cryptography.
void shun_host_modules();

}  // namespace drover
