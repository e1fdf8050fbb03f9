#include "actors/streams/writer/folder_sync.hpp"

#include "messages/result.hpp"

namespace drover {

FolderSync::Ticket FolderSync::ticket() const {
  const std::lock_guard lock(mutex_);
  return Ticket{begun_ + 1};
}

bool FolderSync::covers(Ticket ticket) const {
  const std::lock_guard lock(mutex_);
  return covered_ >= ticket;
}

void FolderSync::cover(Ticket ticket) {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [&] { return covered_ >= ticket || !is_syncing_; });
  if (covered_ >= ticket) {
    return;
  }
  is_syncing_ = true;
  ++begun_;
  lock.unlock();
  const auto outcome = result_of([&] { disk_.sync_folder(folder_); });
  lock.lock();
  is_syncing_ = false;
  ended_.notify_all();
  outcome.value();
  covered_ = Ticket{begun_};
}

}  // namespace drover
