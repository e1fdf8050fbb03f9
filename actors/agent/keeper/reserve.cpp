#include "actors/agent/keeper/reserve.hpp"

#include <unistd.h>

#include "config/limits.hpp"
#include "messages/result.hpp"

namespace drover {

Reserve::Reserve(const BuildFolder& folder, std::size_t step_count, bool has_outputs)
    : folder_(folder),
      result_size_(16 * kibibyte + 256 * step_count +
                   (has_outputs ? 2 * limits::output_bytes : 0)) {
  result_of([&] { file_.emplace(folder.reserve(), O_WRONLY | O_CREAT); });
}

void Reserve::hold(std::uint64_t bytes) {
  if (file_ && bytes > held_) {
    held_ = bytes;
    ::fallocate(file_->fd(), 0, 0, static_cast<off_t>(result_size_ + bytes));
  }
}

bool Reserve::release_half() { return shrink_to(held_ / 2); }

bool Reserve::release() { return shrink_to(0); }

bool Reserve::shrink_to(std::uint64_t bytes) {
  return std::exchange(held_, bytes) > bytes &&
         ::ftruncate(file_->fd(), static_cast<off_t>(result_size_ + bytes)) == 0;
}

void Reserve::write_result(const KeeperProgress& progress) {
  const std::string text = progress_text(progress);
  file_.value().write_at(0, text);
  file_->resize(text.size());
  fs::rename(folder_.reserve(), folder_.progress());
  file_.reset();
  held_ = 0;
}

}  // namespace drover
