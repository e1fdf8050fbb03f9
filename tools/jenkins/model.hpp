// The farm in Jenkins's words: jobs, builds, queue items and computers, as `api/json` shows them.
#pragma once

#include <memory>

#include "tools/jenkins/exported.hpp"
#include "tools/jenkins/history.hpp"

namespace drover::jenkins {

/// Its objects read the farm when they are rendered, so it must outlive them.
class Model {
 public:
  Model(const Farm& farm, std::string url) : farm_(farm), url_(std::move(url)) {}

  const Farm& farm() const { return farm_; }

  // Absolute, and ending in a slash.
  std::string home_url() const { return url_ + "/"; }
  std::string job_url(const std::string& job) const;
  std::string build_url(const BuildName& build) const;
  std::string item_url(BuildId id) const;

  Object home() const;
  Object job(const JobRecord& record) const;
  Object build(const BuildRecord& record) const;
  Object queue() const;
  Object item(const BuildRecord& record) const;
  Object computers() const;
  /// Throws Error if there is no such agent.
  Object computer(const std::string& name) const;
  /// Throws Error if there is no such agent, or it has no such executor.
  Value executor(const std::string& agent, std::size_t number) const;

 private:
  static constexpr std::size_t unfinished_limit = 10'000;

  using SharedHistory = std::shared_ptr<History>;
  /// Every job, read when it is first needed, and then kept for the rest of the request.
  using AllJobs = std::function<const std::vector<JobRecord>&()>;

  AllJobs all_jobs() const;
  Object job(const JobRecord& record, const AllJobs& all) const;
  Value related_jobs(const AllJobs& all, std::function<bool(const Job&)> is_related) const;
  Value build_or_null(const BuildRecord* record) const;
  Value builds_in(const SharedHistory& history, std::size_t limit) const;
  Object item(const BuildRecord& record, const Value& task) const;
  List actions(const BuildRecord& record) const;
  std::int64_t estimate(const std::string& job) const;
  std::vector<std::pair<AgentView, Object>> all_computers() const;
  Object computer(const AgentView& agent, const List& running) const;

  const Farm& farm_;
  std::string url_;
};

Object account(const TokenRecord& caller);

}  // namespace drover::jenkins
