// A farm's condition at one moment: all that the doctor and the metrics work from.
#pragma once

#include <functional>

#include "actors/platform/meters.hpp"
#include "config/labels.hpp"
#include "messages/farm.hpp"
#include "messages/lease.hpp"
#include "messages/outbox.hpp"
#include "messages/pool.hpp"
#include "messages/status.hpp"

namespace drover {

/// An actor's status, with its state parsed. An agent wrote it, so a key may hold anything.
class ExaminedActor {
 public:
  explicit ExaminedActor(ActorStatus given);

  /// Zero, and empty, if the state has no such value.
  double number(const std::string& key) const;
  std::string text(const std::string& key) const;

  ActorStatus status;

 private:
  std::map<std::string, double> numbers_;
  std::map<std::string, std::string> texts_;
};

/// What a queued attempt asks of an agent.
struct Want {
  explicit Want(std::string text, Needs more = {})
      : labels(std::move(text)),
        expression(LabelExpression::parse(labels)),
        needs(std::move(more)) {}

  std::string labels;
  LabelExpression expression;
  Needs needs;

  bool operator<(const Want& other) const {
    return std::tie(labels, needs) < std::tie(other.labels, other.needs);
  }
};

/// For each in the queue, the oldest build that has it.
using Waiting = std::map<Want, BuildName>;
/// Goes through the whole queue, a page at a time.
Waiting survey_queue(const std::function<std::vector<BuildRecord>(const BuildQuery&)>& list);

/// A job names a tool, a mirror or a secret that there isn't.
struct Lack {
  std::string job;
  std::string kind;  ///< "tool", "mirror" or "secret".
  std::string name;
};
std::vector<Lack> find_lacks(const std::vector<JobRecord>& jobs,
                             const std::vector<ToolRecord>& tools,
                             const std::vector<MirrorRecord>& mirrors,
                             const std::vector<std::string>& secrets);

struct Examination {
  std::string home;
  std::uint64_t disk_bytes = 0;
  std::uint64_t free_bytes = 0;
  FarmStatus farm;
  std::vector<AgentView> agents;
  Waiting waiting;
  std::vector<ExaminedActor> actors;
  Latencies::Reading log_syncs;
  Latencies::Reading commits;
  std::uint64_t barriers = 0;
  std::uint64_t reserved_starts = 0;
  std::uint64_t log_bytes = 0;
  std::uint64_t unsynced_log_bytes = 0;
  std::map<std::string, std::uint64_t> results;
  std::map<std::string, std::uint64_t> stage_results;
  std::map<std::string, std::uint64_t> looks;
  std::map<std::string, std::uint64_t> webhooks;
  std::map<std::string, std::uint64_t> deliveries;
  std::vector<DestinationView> outbox;
  std::vector<ToolRecord> tools;
  LeaseView lease;
  std::map<std::string, std::uint64_t> bucket_requests;
  // Only the doctor gets these.
  std::vector<PoolContents> pools;
  std::string sign_in_trouble;
  std::vector<std::string> incomplete_tools;
  std::vector<Lack> lacks;

  /// Null unless the farm has a bucket.
  const ExaminedActor* storage() const;
  std::vector<const ExaminedActor*> of_kind(std::string_view kind) const;
  /// The same without the agents' actors, since an agent may call its own anything.
  std::vector<const ExaminedActor*> on_master(std::string_view kind) const;
};

}  // namespace drover
