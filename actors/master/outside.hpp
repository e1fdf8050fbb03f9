// What an operator, or a forge, can ask about repositories and the outbox. The calls block, and
// throw Error.
#pragma once

#include "actors/master/forges/signature.hpp"
#include "messages/farm.hpp"
#include "messages/outbox.hpp"

namespace drover {

struct MasterContext;

class Outside {
 public:
  explicit Outside(const MasterContext& context) : context_(context) {}

  /// Asks the job's repository. Nothing if the job has none, or is disabled.
  std::optional<Prepared> prepare(const std::string& job, const std::string& ref) const;

  WatchView watch_of(const std::string& job) const;

  /// Nothing unless the job has a `webhook_secret`.
  std::optional<Signature> signature_for(const Job& job) const;

  /// Without a `refusal`, the job's watcher looks now. This doesn't wait for that.
  void note_webhook(const std::string& job, const std::string& refusal) const;

  /// The destinations that have entries waiting, or have lately refused one.
  std::vector<DestinationView> outbox() const;
  void drop_entries(const std::string& destination) const;

 private:
  const MasterContext& context_;
};

}  // namespace drover
