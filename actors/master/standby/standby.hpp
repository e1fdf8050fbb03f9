// A master that waits for the lease. It keeps its home's copy of the store and of the blobs up to
// date, so that little is left to do when its time comes.
//
// It takes the lease once its own clock has seen the holder show no life for lease_time, in which
// the database has always answered. So no two clocks need agree, and an outage of the database
// takes the lease from nobody.
#pragma once

#include "actors/blobs/blob_store.hpp"
#include "actors/master/standby/lease.hpp"
#include "actors/master/storage/bucket.hpp"

namespace drover {

class Standby {
 public:
  /// A fresh start and a handover each change when the lease counts as free.
  enum class Past : std::uint8_t { nothing, ordinary, handed_over };

  Standby(fs::path home, Services services, MasterRecord self, Past past);

  /// One look, which blocks. Null unless the lease is this master's now. Throws an Error only if
  /// waiting can't help.
  std::unique_ptr<Lease> try_to_take();

  /// This one first.
  const std::vector<MasterRecord>& masters() const { return masters_; }
  /// A sentence for whoever asks this master for something. Any thread may call.
  std::string excuse() const;

 private:
  using Clock = std::chrono::steady_clock;

  std::unique_ptr<Lease> look();
  bool is_free(const SharedFarm& farm);
  std::unique_ptr<Lease> take(const SharedFarm& farm);
  void say(const std::string& excuse, const std::string& why = "");

  const fs::path home_;
  const Services services_;
  const MasterRecord self_;
  Past past_;
  Bucket bucket_;
  BlobStore blobs_{home_ / "jars"};
  std::unique_ptr<SharedStore> store_;
  std::vector<MasterRecord> masters_{self_};
  std::optional<std::uint64_t> beat_;
  Clock::time_point beat_at_;
  Clock::time_point next_meeting_;
  Clock::time_point next_blobs_;
  mutable std::mutex mutex_;
  std::string excuse_ = "this master is starting; try again";
};

}  // namespace drover
