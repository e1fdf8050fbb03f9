#include "actors/master/triggers/selection.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace drover {
namespace {

bool is_closed(const RefState& state, const std::string& ref) {
  return pull_request_in(ref) != 0 && state.open_requests != nullptr &&
         !state.open_requests->contains(ref);
}

bool is_wanted(const Source& source, const RefState& state, const std::string& ref) {
  if (pull_request_in(ref) != 0) {
    return source.pull_requests && (!source.forge || state.open_requests != nullptr) &&
           !is_closed(state, ref);
  }
  return matches_any(source.branches, branch_in(ref)) || matches_any(source.tags, tag_in(ref));
}

/// Old tags are history. So are old pull requests, if nobody can say which are still open.
bool is_history(const Source& source, const std::string& ref) {
  return ref.starts_with(tag_prefix) || (pull_request_in(ref) != 0 && !source.forge);
}

}  // namespace

PullRequest RefState::pull_request(const std::string& ref) const {
  PullRequest request{.target = branch_in(listing.default_branch)};
  if (open_requests != nullptr && open_requests->contains(ref)) {
    request = open_requests->at(ref);
    // Gitea lets any reader push a pull request that has no branch.
    request.is_from_fork |= !listing.heads.contains(std::string(branch_prefix) + request.branch);
    return request;
  }
  const std::string commit = listing.head_of(ref);
  for (auto other = listing.heads.lower_bound(std::string(branch_prefix));
       other != listing.heads.end() && other->first.starts_with(branch_prefix); ++other) {
    if (other->second == commit) {  // Someone who may push has vouched for it.
      return {branch_in(other->first), request.target, false};
    }
  }
  return request;
}

Selection select_refs(const WatchedJob& watched, const Heads& known, const RefState& state) {
  const Source& source = watched.job.source.value();
  Selection selection;
  std::vector<std::string> fresh;
  for (const auto& [ref, commit] : state.listing.heads) {
    const auto seen = known.find(ref);
    const bool is_fresh = seen == known.end() || seen->second.empty();
    if ((!is_fresh && seen->second == commit) || !is_wanted(source, state, ref)) {
      continue;
    }
    if (is_fresh && !watched.knows_old_refs && is_history(source, ref)) {
      selection.to_note.push_back(ref);
    } else if (is_fresh && ref != state.listing.default_branch) {
      fresh.push_back(ref);
    } else {
      selection.to_build.push_back(ref);
    }
  }

  const auto is_tag = [](const std::string& ref) { return ref.starts_with(tag_prefix); };
  if (const auto tags =
          std::ranges::count_if(fresh, is_tag) + std::ranges::count_if(selection.to_build, is_tag);
      std::cmp_greater(tags, new_tag_limit)) {
    for (auto* refs : {&fresh, &selection.to_build}) {
      std::ranges::copy_if(*refs, std::back_inserter(selection.to_note), is_tag);
      std::erase_if(*refs, is_tag);
    }
    selection.note =
        fmt::format("{} tags came at once, so none was built; `drover run {} --ref TAG` builds one",
                    tags, watched.job.name);
  }

  const std::size_t wanted = selection.to_build.size() + fresh.size();
  // A release must not wait for a thousand old branches.
  std::ranges::stable_partition(fresh,
                                [](const std::string& ref) { return branch_in(ref).empty(); });
  fresh.resize(std::min(fresh.size(), batch_limit - std::min(batch_limit, watched.queued)));
  std::ranges::move(fresh, std::back_inserter(selection.to_build));
  selection.to_build.resize(std::min(selection.to_build.size(), batch_limit));
  selection.has_more = selection.to_build.size() < wanted;
  if (selection.has_more && selection.note.empty()) {
    selection.note = "many refs were new at once, so they take turns at the queue";
  }

  for (const auto& [ref, head] : known) {
    if (!state.listing.heads.contains(ref) || is_closed(state, ref)) {
      selection.gone.push_back(ref);
    }
  }
  return selection;
}

}  // namespace drover
