// Finds out all that a build of one commit needs: its changes, its trust and its job file.
#pragma once

#include "actors/master/triggers/clone.hpp"
#include "actors/master/triggers/selection.hpp"

namespace drover {

/// The full name of the ref that a user means, or the commit again. Empty means the default branch.
/// Throws Error if there is no such thing.
std::string resolve_ref(const Listing& listing, const std::string& name);

/// For one job at one look. The calls block, and throw Error if git fails.
class Preparation {
 public:
  /// Gives the commit that was last built for a ref, or nothing.
  using FindBase = std::function<std::string(const std::string& ref)>;

  struct Candidate {
    Prepared prepared;
    std::string objection;  ///< Why a push gets no build for it. Usually empty.
  };

  Preparation(const WatchedJob& watched, const RefState& state, Clone clone, FindBase find_base)
      : watched_(watched),
        state_(state),
        clone_(std::move(clone)),
        find_base_(std::move(find_base)) {}

  /// This comes first, for all the refs or commits at once.
  void fetch(const std::vector<std::string>& refs) const;

  /// A fault in the job file is no failure here, but the revision's `fault`.
  Candidate prepare(const std::string& ref, const std::string& commit) const;

 private:
  bool is_trusted(const std::string& ref) const;
  std::string target_of(const std::string& ref) const;
  std::shared_ptr<const Job> read_job(Revision& revision) const;

  const WatchedJob& watched_;
  const Source& source_ = watched_.job.source.value();
  const RefState& state_;
  Clone clone_;
  FindBase find_base_;
};

}  // namespace drover
