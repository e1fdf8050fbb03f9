// One attempt's wait for the archives of its inputs, which it holds in the cache.
#pragma once

#include <fmt/format.h>

#include "actors/blobs/blob_cache.hpp"
#include "messages/assignment.hpp"
#include "messages/supply.hpp"

namespace drover {

class InputWait {
 public:
  using Answer = std::function<void(const Result<InputsReady>&)>;

  InputWait(BlobCache& blobs, const AwaitInputs& order, Answer answer)
      : blobs_(blobs), inputs_(order.inputs), answer_(std::move(answer)) {
    std::vector<BlobCache::Wanted> wanted;
    for (const Input& input : inputs_) {
      wanted.push_back({input.digest, input.size});
    }
    blobs_.hold(order.attempt, wanted);
  }

  bool is_waiting() const { return static_cast<bool>(answer_); }

  /// A blob has been verified, dropped or given up on.
  void note_change() {
    if (!answer_) {
      return;
    }
    for (const Input& input : inputs_) {
      if (const std::string& failure = blobs_.at(input.digest).failure; !failure.empty()) {
        return std::exchange(answer_, nullptr)(
            Error(Error::Kind::unavailable,
                  fmt::format("cannot fetch the artifacts of stage {}: {}", input.stage, failure)));
      }
    }
    if (std::ranges::all_of(inputs_, [this](const Input& input) {
          return blobs_.at(input.digest).is_verified();
        })) {
      InputsReady ready;
      for (const Input& input : inputs_) {
        ready.files.push_back(blobs_.at(input.digest).files.data().string());
        ready.fetched_bytes += blobs_.take_bytes(input.digest);
      }
      std::exchange(answer_, nullptr)(ready);
    }
  }

 private:
  BlobCache& blobs_;
  std::vector<Input> inputs_;
  Answer answer_;
};

}  // namespace drover
