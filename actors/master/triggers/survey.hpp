// A watcher's blocking work: comparing a repository with what the store knows, for each of its
// jobs. For one thread at a time. It changes nothing but its clone.
#pragma once

#include "actors/master/context.hpp"
#include "actors/master/triggers/preparation.hpp"

namespace drover {

struct JobReport {
  std::string job;
  std::optional<Findings> findings;  ///< Unset if there is nothing to commit.
  std::string trouble;
  std::string note;
  bool has_more = false;
};

struct SurveyReport {
  std::string url;
  std::string team;
  std::optional<Duration> poll;  ///< The shortest of its enabled jobs', if it has any.
  bool has_seen = false;         ///< git has listed the refs.
  std::vector<JobReport> jobs;
};

class RepositorySurvey {
 public:
  RepositorySurvey(const MasterContext& context, std::string repository)
      : context_(context), repository_(std::move(repository)) {}

  static fs::path folder_of_clones(const MasterContext& context) {
    return context.settings.home / "repositories";
  }

  /// `is_prompted` by a webhook, which may be about a pull request whose ref is as it was.
  SurveyReport look(bool is_prompted);

  /// For a build that a user asks for. Throws Error.
  Prepared prepare(const std::string& job, const std::string& ref);

  /// Any thread may call this. What is under way then fails at once, as does all that follows.
  void stop() { stop_.raise(); }

 private:
  /// What is remembered of a job, to spare work when nothing has changed.
  struct Memory {
    Digest definition;
    std::optional<Digest> settled_listing;  ///< It left nothing to do.
    std::optional<PullRequests> open_requests;
    Heads request_heads;  ///< When those were listed.
    std::chrono::steady_clock::time_point asked_at;
    int failed_due_looks = 0;
  };

  Git open(const Job& job) const;
  void ask_forge(const Job& job, const Listing& listing, bool is_prompted, Memory& memory) const;
  JobReport look_for(const WatchedJob& watched, const Git& git, const Listing& listing,
                     bool is_prompted);
  void add_builds(const WatchedJob& watched, const Git& git, const RefState& state,
                  const Selection& selection, JobReport& report);
  Prepared prepare(const WatchedJob& watched, const Git& git, const RefState& state,
                   const DueBuild& call);
  void add_due_builds(const WatchedJob& watched, const Git& git, const RefState& state,
                      JobReport& report);
  Preparation preparation(const WatchedJob& watched, const Git& git, const RefState& state) const;
  fs::path clone_folder() const { return folder_of_clones(context_) / repository_; }

  const MasterContext& context_;
  std::string repository_;
  StopSignal stop_;
  std::map<std::string, Memory> memories_;
  int clone_failures_ = 0;
};

}  // namespace drover
