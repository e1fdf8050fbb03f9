#include "actors/master/triggers/preparation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/predicate.hpp>

#include "config/jobs/repository_file.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t change_limit = 100;

bool asks_to_be_skipped(const LoggedCommit& commit) {
  return std::ranges::any_of(std::array{"[skip ci]", "[ci skip]", "[no ci]"},
                             [&](const char* mark) { return boost::icontains(commit.body, mark); });
}

bool needs_paths(const Job& job) {
  return std::ranges::any_of(job.stages, [](const Stage& stage) {
    return stage.when.find("changed") != std::string::npos;
  });
}

}  // namespace

std::string resolve_ref(const Listing& listing, const std::string& name) {
  // Before any ref, since anyone who can push could name a branch after a commit.
  if ((name.size() == 40 || name.size() == 64) &&
      name.find_first_not_of("0123456789abcdef") == std::string::npos) {
    return name;
  }
  for (const std::string& ref : refs_named(name.empty() ? listing.default_branch : name)) {
    if (listing.heads.contains(ref)) {
      return ref;
    }
  }
  throw Error(Error::Kind::not_found,
              name.empty() ? "the repository has no default branch; name a ref"
                           : fmt::format("the repository has no branch, tag or pull request {}; "
                                         "a commit needs its whole id",
                                         wording::quote(name)));
}

std::string Preparation::target_of(const std::string& ref) const {
  return pull_request_in(ref) == 0 ? ""
                                   : std::string(branch_prefix) + state_.pull_request(ref).target;
}

/// A forge protects a branch by its name, and lets anyone give a tag the same.
bool Preparation::is_trusted(const std::string& ref) const {
  const bool mimics_branch =
      state_.listing.heads.contains(std::string(branch_prefix) + tag_in(ref));
  return trusts(source_, ref) && (!mimics_branch || std::ranges::count(source_.trusted, "*") > 0);
}

void Preparation::fetch(const std::vector<std::string>& refs) const {
  std::set wanted(refs.begin(), refs.end());
  for (const std::string& ref : refs) {
    if (const std::string target = target_of(ref); state_.listing.heads.contains(target)) {
      wanted.insert(target);
    }
  }
  clone_.fetch(wanted);
}

Preparation::Candidate Preparation::prepare(const std::string& ref,
                                            const std::string& commit) const {
  const auto revision = std::make_shared<Revision>(
      Revision{.ref = ref, .commit = commit, .is_trusted = is_trusted(ref)});
  Candidate candidate{{watched_.definition, revision}};
  const bool is_request = pull_request_in(ref) != 0;
  std::string base = is_request ? state_.listing.head_of(target_of(ref)) : find_base_(ref);
  if (is_request) {
    revision->pull_request = state_.pull_request(ref);
    revision->merged_into = source_.merge ? base : "";
  }

  // After a forced push, the base may be nowhere any more.
  auto commits =
      result_of([&] { return clone_.log(base, commit, base.empty() ? 1 : change_limit); });
  if (!commits) {
    base.clear();
    commits = clone_.log(base, commit, 1);
  }
  revision->changes.assign(commits.value().begin(), commits.value().end());
  if (commits.value().empty() && base.empty()) {
    candidate.objection = revision->fault = short_name_of(ref) + " names no commit";
    return candidate;
  }
  if (!commits.value().empty() && !ref.starts_with(tag_prefix) &&
      asks_to_be_skipped(commits.value().front())) {
    candidate.objection =
        fmt::format("{:.10} on {} asks to be skipped", commit, short_name_of(ref));
  }

  candidate.prepared.job = source_.file.empty() ? nullptr : read_job(*revision);
  // Building a commit again must not pass by skipping the stage that failed.
  if (!base.empty() && base != commit &&
      needs_paths(candidate.prepared.job ? *candidate.prepared.job : watched_.job)) {
    const auto paths =
        result_of([&] { return clone_.paths(base + (is_request ? "..." : "..") + commit); });
    revision->paths = paths ? paths.value() : std::nullopt;
  }
  return candidate;
}

/// A conflict is for the checkout to report, which can say where it is.
std::shared_ptr<const Job> Preparation::read_job(Revision& revision) const {
  const auto merged = revision.merged_into.empty()
                          ? std::nullopt
                          : clone_.merge(revision.merged_into, revision.commit);
  const auto text =
      clone_.read(merged.value_or(revision.commit), source_.file, limits::job_file_bytes);
  if (!text) {
    revision.fault = fmt::format("the commit {:.10} has no file {}", revision.commit, source_.file);
    return nullptr;
  }
  auto job = result_of([&] { return with_repository_file(watched_.job, *text); });
  if (!job) {
    revision.fault = job.error().what();
    return nullptr;
  }
  return std::make_shared<const Job>(std::move(job.value()));
}

}  // namespace drover
