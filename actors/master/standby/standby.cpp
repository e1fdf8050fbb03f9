#include "actors/master/standby/standby.hpp"

#include <fmt/core.h>

#include "actors/master/standby/farm_keys.hpp"
#include "actors/master/storage/blob_copies.hpp"
#include "actors/platform/diagnostics.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr Duration commit_patience = std::chrono::seconds(10);
constexpr Duration blob_interval = std::chrono::minutes(1);

}  // namespace

Standby::Standby(fs::path home, Services services, MasterRecord self, Past past)
    : home_(std::move(home)),
      services_(std::move(services)),
      self_(std::move(self)),
      past_(past),
      bucket_(services_.storage),
      next_blobs_(Clock::now() + (past == Past::nothing ? Duration() : blob_interval)) {
  remove_tree(home_ / "builds");  // Another master will go on with the streams that are there.
}

std::unique_ptr<Lease> Standby::try_to_take() {
  auto lease = result_of([this] { return look(); });
  if (!lease && lease.error().kind() == Error::Kind::unavailable) {
    beat_.reset();
    const Error::Source source = lease.error().source();
    // Anyone may read the excuse.
    say(fmt::format("this master stands by, and can't take over{}; see what it reports",
                    source == Error::Source::bucket     ? " without the bucket"
                    : source == Error::Source::database ? " without the database"
                                                        : ""),
        lease.error().what());
    return nullptr;
  }
  return std::move(lease.value());
}

std::unique_ptr<Lease> Standby::look() {
  if (!store_) {
    store_ = std::make_unique<SharedStore>(services_.database, commit_patience);
  }
  const auto asked_at = Clock::now();
  const SharedFarm farm = store_->require_farm();
  if (Clock::now() - asked_at > 2 * lease_beat) {
    beat_.reset();  // The holder may have been kept waiting too.
  }
  const bool may_take = is_free(farm);
  store_->follow(farm, home_ / "state.db");
  if (may_take || Clock::now() >= next_blobs_) {
    const auto listed = BlobCopies(bucket_, home_ / "jars", farm.epoch).download_missing();
    if (!may_take) {
      blobs_.collect(listed);  // No janitor runs here.
    }
    next_blobs_ = Clock::now() + blob_interval;
  }
  if (auto lease = may_take ? take(farm) : nullptr) {
    return lease;
  }
  if (Clock::now() >= next_meeting_) {
    masters_ = store_->meet(self_);
    next_meeting_ = Clock::now() + lease_beat;
  }
  const auto holder = std::ranges::find(masters_, farm.holder, &MasterRecord::name);
  say(holder == masters_.end() || holder == masters_.begin()
          ? "this master stands by, and the lease is passing; try again"
          : fmt::format("this master stands by for {}; list both in DROVER_URL, with a comma",
                        holder->url));
  return nullptr;
}

bool Standby::is_free(const SharedFarm& farm) {
  if (std::exchange(beat_, farm.beat) != farm.beat) {
    beat_at_ = Clock::now();
  }
  // It has this master's port, so an earlier process of that name has ended.
  const bool was_own = past_ == Past::nothing && farm.holder == self_.name;
  if (past_ == Past::nothing || !farm.holder.empty()) {
    past_ = Past::ordinary;
  }
  return was_own || (farm.holder.empty() && past_ != Past::handed_over) ||
         Clock::now() - beat_at_ >= lease_time;
}

/// The blobs came after the beat that `farm` shows, so they are all there if this succeeds.
std::unique_ptr<Lease> Standby::take(const SharedFarm& farm) {
  const FarmKeys keys(services_.key_file, false);
  const bool has_all_keys = keys.open_into(home_, farm.sealed_keys);
  const auto taken = store_->take_lease(farm, self_.name);
  if (!taken) {
    return nullptr;
  }
  auto lease = std::make_unique<Lease>(std::move(store_), services_.database, self_, taken->epoch);
  lease->store().adopt(*taken, home_ / "state.db");
  if (!has_all_keys) {
    lease->store().replace_keys(keys.seal_from(home_));
  }
  return lease;
}

std::string Standby::excuse() const {
  const std::lock_guard lock(mutex_);
  return excuse_;
}

void Standby::say(const std::string& excuse, const std::string& why) {
  if (const std::lock_guard lock(mutex_); std::exchange(excuse_, excuse) != excuse) {
    report_info("{}{}{}", excuse.substr(0, excuse.rfind(';')), why.empty() ? "" : ": ", why);
  }
}

}  // namespace drover
