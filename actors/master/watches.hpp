// What users and forges can ask of the watchers of jobs' repositories. The calls block, and throw
// Error.
#pragma once

#include "actors/master/forges/signature.hpp"
#include "messages/farm.hpp"

namespace drover {

struct MasterContext;

class Watches {
 public:
  explicit Watches(const MasterContext& context) : context_(context) {}

  /// Asks the job's repository. Nothing if the job has none, or is disabled.
  std::optional<Prepared> prepare(const std::string& job, const std::string& ref) const;

  WatchView watch_of(const std::string& job) const;

  /// Nothing unless the job has a `webhook_secret`.
  std::optional<Signature> signature_for(const Job& job) const;

  /// Without a `refusal`, the job's watcher looks now. This doesn't wait for that.
  void note_webhook(const std::string& job, const std::string& refusal) const;

 private:
  const MasterContext& context_;
};

}  // namespace drover
