#include "actors/master/standby/lease.hpp"

#include <algorithm>

#include "actors/platform/diagnostics.hpp"
#include "actors/platform/pipe_watcher.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"

namespace drover {

constexpr auto taken = "another master has taken the lease";

Lease::Lease(std::unique_ptr<SharedStore> store, const std::string& url, const MasterRecord& self,
             Epoch epoch)
    : store_(std::move(store)),
      renewals_(url, lease_time - 2 * lease_beat),
      self_(self),
      view_{epoch, {self}} {}

Lease::~Lease() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
  if (view_.doubt.empty()) {
    result_of([this] { renewals_.give_up_lease(view_.epoch); });
  }
}

LeaseView Lease::view() const {
  const std::lock_guard lock(mutex_);
  LeaseView view = view_;
  if (view.doubt.empty() && Clock::now() - renewed_at_ >= lease_time) {
    view.doubt =
        "the database has not renewed this master's lease for " + describe_duration(lease_time);
  }
  return view;
}

void Lease::require() const {
  if (const std::string doubt = view().doubt; !doubt.empty()) {
    throw Error(Error::Kind::unavailable, doubt, Error::Source::database);
  }
}

void Lease::publish(const std::vector<SharedRow>& rows) {
  require();
  if (!store_->write(rows)) {
    lose();
    throw Error(Error::Kind::unavailable, taken, Error::Source::database);
  }
}

void Lease::hand_over() {
  require();
  std::unique_lock lock(mutex_);
  // One that has just started is heard of with the next beat.
  if (!changed_.wait_for(lock, 2 * lease_beat, [this] {
        return std::ranges::count_if(view_.masters, &MasterRecord::is_alive) > 1;
      })) {
    throw Error(Error::Kind::conflict,
                "no standby is ready; start another master with the same --database, --storage and "
                "--key-file");
  }
  // The agents hear of it with the beat after that.
  changed_.wait_until(lock, listed_at_ + lease_beat * 3 / 2, [this] { return is_stopping_; });
  is_handed_over_ = true;
  poke(ended_.write);
}

bool Lease::is_handed_over() const {
  const std::lock_guard lock(mutex_);
  return is_handed_over_;
}

void Lease::keep() {
  for (std::unique_lock lock(mutex_); !is_stopping_ && !is_lost_;) {
    lock.unlock();
    auto renewed = result_of([this] { renew(); });
    if (!renewed) {  // The connection may only have been dropped.
      renewed = result_of([this] { renew(); });
    }
    lock.lock();
    if (!is_lost_ && view_.doubt.empty() != static_cast<bool>(renewed)) {
      renewed ? report_info("the database answers again")
              : report_error("{}", renewed.error().what());
    }
    view_.doubt = is_lost_ ? taken : renewed ? "" : renewed.error().what();
    changed_.notify_all();
    changed_.wait_for(lock, lease_beat, [this] { return is_stopping_; });
  }
}

void Lease::renew() {
  const auto began = Clock::now();
  if (!renewals_.renew_lease(view_.epoch)) {
    return lose();
  }
  auto masters = renewals_.meet(self_);
  const std::lock_guard lock(mutex_);
  renewed_at_ = began;
  if (!std::ranges::equal(masters, view_.masters, {}, &MasterRecord::cluster,
                          &MasterRecord::cluster)) {
    listed_at_ = Clock::now();
  }
  view_.masters = std::move(masters);
}

void Lease::lose() {
  const std::lock_guard lock(mutex_);
  is_lost_ = true;
  view_.doubt = taken;
  poke(ended_.write);
}

}  // namespace drover
