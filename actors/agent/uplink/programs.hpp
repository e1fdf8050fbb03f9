// The bundles in an agent's home, and switching to one. Every call blocks.
//
// programs/current holds "1 SHA256 VERSION": the bundle that the master last welcomed.
#pragma once

#include "actors/node/errands/bundle.hpp"
#include "actors/node/errands/errand.hpp"

namespace drover {

class Programs {
 public:
  /// Runs an errand, as Errand::ask does.
  using Ask =
      std::function<void(const std::string& request, std::uint64_t limit, const Errand::Sink&)>;

  explicit Programs(fs::path home) : home_(std::move(home)) {}

  /// Installs the master's bundle, fetching only the files that no other has, and returns its
  /// folder. Throws a `conflict` if this machine can't switch to it, however often it tries.
  fs::path fetch(const Ask& ask) const;
  /// Makes the running program the current one, and removes all others. Their keepers go on, since
  /// they have loaded all that they need.
  void settle() const;
  /// The bundle that has replaced the running program in this home, if any.
  std::optional<fs::path> successor() const;

 private:
  fs::path root() const { return home_ / "programs"; }
  void install(const BundleManifest& manifest, const Ask& ask) const;
  bool borrow(const BundleFile& file, const fs::path& target) const;

  fs::path home_;
};

/// Replaces this process with the bundle's program, which gets the same arguments.
[[noreturn]] void switch_to(const fs::path& bundle);

/// After a switch, the keepers of running builds are children that no runner has started.
void reap_inherited_children();

}  // namespace drover
