// A number of bytes that many logs draw on, from any thread.
#pragma once

#include <cstdint>
#include <mutex>

namespace drover {

class Quota {
 public:
  explicit Quota(std::uint64_t total) : total_(total) {}

  std::uint64_t used() const;

  /// What one log holds. It is given back when this goes.
  class Share {
   public:
    explicit Share(Quota& quota) : quota_(quota) {}
    Share(const Share&) = delete;
    Share& operator=(const Share&) = delete;
    ~Share() { resize(0); }

    /// Takes or gives back, to hold as near to `wanted` as the quota allows. Returns what it holds.
    std::uint64_t resize(std::uint64_t wanted);
    /// An equal part for each share that wants any.
    std::uint64_t fair_size() const;

   private:
    Quota& quota_;
    std::uint64_t held_ = 0;
    bool wants_any_ = false;
  };

 private:
  const std::uint64_t total_;
  mutable std::mutex mutex_;
  std::uint64_t used_ = 0;
  std::uint64_t claimants_ = 0;
};

}  // namespace drover
