#include "actors/master/triggers/survey.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "actors/master/store/database.hpp"
#include "actors/master/store/queries.hpp"

namespace drover {
namespace {

/// Closing a pull request moves no ref, and its webhook may be lost.
constexpr std::chrono::hours forge_interval{1};
/// After so many looks in a row that could list the refs and not read them, the clone is made anew.
constexpr int clone_failure_limit = 4;
/// With the watcher's backoff, these take about ten minutes.
constexpr int due_failure_limit = 8;

Heads request_heads_in(const Listing& listing) {
  Heads heads;
  std::ranges::copy_if(listing.heads, std::inserter(heads, heads.end()),
                       [](const auto& entry) { return pull_request_in(entry.first) != 0; });
  return heads;
}

}  // namespace

SurveyReport RepositorySurvey::look(bool is_prompted) {
  const std::vector<WatchedJob> jobs = context_.database.read(store::ListWatchedJobs{repository_});
  SurveyReport report;
  std::erase_if(memories_, [&](const auto& entry) {
    return std::ranges::count(jobs, entry.second.definition, &WatchedJob::definition) == 0;
  });
  if (jobs.empty()) {
    return report;
  }
  const Job& first = jobs.front().job;
  report.url = first.source.value().url;
  report.team = first.team;
  std::optional<Git> git;
  const auto listing = result_of([&] { return git.emplace(open(first)).list_refs(); });
  report.has_seen = static_cast<bool>(listing);
  bool suspects_clone = false;
  for (const WatchedJob& watched : jobs) {
    report.poll = std::min(report.poll.value_or(Duration::max()), watched.job.source->poll);
    auto own = result_of([&] {
      const Listing& refs = listing.value();
      return look_for(watched, *git, refs, is_prompted);
    });
    suspects_clone |= listing && (!own || memories_.at(watched.job.name).failed_due_looks > 0);
    report.jobs.push_back(own ? std::move(own.value())
                              : JobReport{.job = watched.job.name, .trouble = own.error().what()});
  }
  clone_failures_ = suspects_clone ? clone_failures_ + 1 : 0;
  if (suspects_clone && clone_failures_ % clone_failure_limit == 0) {
    result_of([this] { remove_tree(clone_folder()); });
  }
  return report;
}

Prepared RepositorySurvey::prepare(const std::string& job, const std::string& ref) {
  for (const WatchedJob& watched : context_.database.read(store::ListWatchedJobs{repository_})) {
    if (watched.job.name == job) {
      const Source& source = watched.job.source.value();
      const Git git = open(watched.job);
      const Listing listing = git.list_refs();
      Memory memory;
      if (pull_request_in(resolve_ref(listing, ref)) != 0 && source.forge) {
        ask_forge(watched.job, listing, true, memory);
      }
      return prepare(watched, git,
                     {listing, memory.open_requests ? &*memory.open_requests : nullptr},
                     {.ref = ref});
    }
  }
  throw Error(Error::Kind::conflict, "the job has just changed; try again");
}

Git RepositorySurvey::open(const Job& job) const {
  const Source& source = job.source.value();
  return {source.url, context_.secret(job.team, source.credentials), stop_};
}

void RepositorySurvey::ask_forge(const Job& job, const Listing& listing, bool is_prompted,
                                 Memory& memory) const {
  const auto now = std::chrono::steady_clock::now();
  Heads heads = request_heads_in(listing);
  if (memory.open_requests && !is_prompted && heads == memory.request_heads &&
      now - memory.asked_at < forge_interval) {
    return;
  }
  memory.open_requests.reset();
  memory.settled_listing.reset();
  try {
    Curl curl;
    const Forge& forge = job.source.value().forge.value();
    memory.open_requests =
        ForgeApi(forge, context_.secret(job.team, forge.token), curl, stop_).open_pull_requests();
  } catch (const Error& error) {
    throw Error(error.kind(), fmt::format("its pull requests can't be listed: {}", error.what()));
  }
  memory.request_heads = std::move(heads);
  memory.asked_at = now;
}

JobReport RepositorySurvey::look_for(const WatchedJob& watched, const Git& git,
                                     const Listing& listing, bool is_prompted) {
  const Source& source = watched.job.source.value();
  Memory& memory =
      memories_.try_emplace(watched.job.name, Memory{watched.definition}).first->second;
  JobReport report{watched.job.name};
  if (source.pull_requests && source.forge) {  // Branches go on without it.
    const auto asked = result_of([&] { ask_forge(watched.job, listing, is_prompted, memory); });
    report.trouble = asked ? "" : asked.error().what();
  }
  const RefState state{listing, memory.open_requests ? &*memory.open_requests : nullptr};
  Selection selection;
  if (listing.heads.empty()) {
    report.trouble = "it lists no refs";  // More likely a server's fault than the truth.
  } else if (memory.settled_listing != listing.digest || !watched.knows_old_refs) {
    selection = select_refs(watched, context_.database.read(store::ListHeads{report.job}), state);
  }
  report.note = selection.note;
  report.has_more = selection.has_more || watched.due.size() >= batch_limit;
  if (watched.knows_old_refs && watched.due.empty() && selection.to_build.empty() &&
      selection.to_note.empty() && selection.gone.empty()) {
    memory.failed_due_looks = 0;
    memory.settled_listing = selection.has_more ? std::nullopt : std::optional(listing.digest);
    return report;
  }
  memory.settled_listing.reset();

  Findings& findings = report.findings.emplace(
      Findings{.job = report.job, .definition = watched.definition, .gone_refs = selection.gone});
  for (const std::string& ref : selection.to_note) {
    findings.heads.push_back({ref, listing.head_of(ref)});
  }
  if (!selection.to_build.empty()) {
    add_builds(watched, git, state, selection, report);
  }
  add_due_builds(watched, git, state, report);
  return report;
}

/// A due build's commit may have gone for good, so in the end it fails instead of waiting.
void RepositorySurvey::add_due_builds(const WatchedJob& watched, const Git& git,
                                      const RefState& state, JobReport& report) {
  int& failures = memories_.at(report.job).failed_due_looks;
  bool has_failed = false;
  for (const DueBuild& due : watched.due) {
    if (const auto prepared = result_of([&] { return prepare(watched, git, state, due); })) {
      report.findings->due_builds.emplace_back(due, prepared.value());
    } else if (failures < due_failure_limit) {
      report.trouble = prepared.error().what();
      has_failed = true;
    } else {
      const Revision faulty{.ref = due.ref, .commit = due.commit, .fault = prepared.error().what()};
      report.findings->due_builds.emplace_back(
          due, Prepared{watched.definition, std::make_shared<Revision>(faulty)});
    }
  }
  failures = has_failed ? failures + 1 : 0;
}

void RepositorySurvey::add_builds(const WatchedJob& watched, const Git& git, const RefState& state,
                                  const Selection& selection, JobReport& report) {
  const Preparation preparer = preparation(watched, git, state);
  preparer.fetch(selection.to_build);
  for (const std::string& ref : selection.to_build) {
    NewHead& head = report.findings->heads.emplace_back(NewHead{ref, state.listing.head_of(ref)});
    auto [prepared, objection] = preparer.prepare(ref, head.commit);
    if (objection.empty()) {
      head.build = std::move(prepared);
    } else {
      report.note = objection;
    }
  }
}

Prepared RepositorySurvey::prepare(const WatchedJob& watched, const Git& git, const RefState& state,
                                   const DueBuild& call) {
  const std::string ref = call.commit.empty() ? resolve_ref(state.listing, call.ref) : call.ref;
  const std::string head = state.listing.head_of(ref);
  const std::string commit = !call.commit.empty() ? call.commit : head.empty() ? ref : head;
  const Preparation preparer = preparation(watched, git, state);
  preparer.fetch({commit == head ? ref : commit});
  return preparer.prepare(ref, commit).prepared;
}

Preparation RepositorySurvey::preparation(const WatchedJob& watched, const Git& git,
                                          const RefState& state) const {
  return {watched, state, Clone(git, clone_folder(), state.listing),
          [this, &watched](const std::string& ref) {
            // A running build that this one cancels leaves its changes to this one.
            return context_.database.read(
                store::FindBuiltCommit{watched.job.name, ref, !watched.job.source->cancel_running});
          }};
}

}  // namespace drover
