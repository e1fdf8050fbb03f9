// A prefetcher whose cache, mirrors and threads the test plays.
#pragma once

#include <deque>

#include "actors/platform/compression.hpp"
#include "actors/prefetch/prefetcher.hpp"
#include "tests/support/paths.hpp"

namespace drover::test {

struct Prefetching : Executor {
  void post(std::function<void()> task) override { tasks.push_back(std::move(task)); }

  void settle() {
    for (; !tasks.empty(); tasks.pop_front()) {
      tasks.front()();
    }
  }

  Digest upload(const std::string& content) const {
    BlobDraft draft(library->blobs);
    draft.append(content);
    return draft.keep()->digest;
  }

  static std::string bytes_of(const BlobBytes& batch) {
    return batch.compressed ? decompress(batch.bytes, BlobBytes::size_limit) : batch.bytes;
  }

  void take(FromPrefetch message) {
    if (auto* batch = std::get_if<BlobBytes>(&message)) {
      batches.push_back(std::move(*batch));
    } else if (const auto* news = std::get_if<MirrorFiles>(&message)) {
      announced.insert(announced.end(), news->files.begin(), news->files.end());
    }
  }

  Result<FoundFile> find(const std::string& mirror, const std::string& path) {
    const std::string place = mirror + ":" + path;
    asked.push_back(place);
    if (failing.contains(mirror)) {
      return Error(Error::Kind::unavailable, "mirror " + mirror + " is down");
    }
    return FoundFile{files.contains(place) ? library->blobs.open(upload(files.at(place)))
                                           : nullptr};
  }

  Scratch scratch;
  std::shared_ptr<Library> library = std::make_shared<Library>(scratch / "store");
  std::deque<std::function<void()>> tasks;
  std::vector<BlobBytes> batches;
  std::vector<MirrorFile> announced;
  Variables files;  ///< By "MIRROR:PATH".
  std::set<std::string> failing;
  std::vector<std::string> asked;
  PrefetchOutlets outlets{
      .send = [this](FromPrefetch message) { take(std::move(message)); },
      .find = [this](const std::string& mirror, const FindFile& request,
                     const auto& then) { post([=, this] { then(find(mirror, request.path)); }); },
      .turn = [this](std::function<void()> task) { post(std::move(task)); },
      .blob_io = *this,
      .blob_work = *this};
  Prefetcher prefetcher{library, PrefetchMode::full, outlets};
};

}  // namespace drover::test
