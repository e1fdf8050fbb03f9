// The objects below one prefix of an S3 bucket. Thread-safe; every call blocks, tries again a few
// times if that may help, and throws an Error that says why it failed.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "actors/master/curl.hpp"
#include "actors/master/storage/aws_settings.hpp"
#include "actors/platform/file.hpp"
#include "config/settings/services.hpp"

namespace drover {

struct BucketObject {
  std::string key;  ///< Without the prefix, as all keys here are.
  std::uint64_t size = 0;
};

/// Part of a file, and then some bytes from memory.
struct ObjectContent {
  const File* file = nullptr;
  std::uint64_t from = 0;
  std::uint64_t count = 0;
  std::string ending;
};

class Bucket {
 public:
  /// After a failure the bytes come again from the start.
  using Sink = std::function<void(std::uint64_t offset, std::string_view bytes)>;

  explicit Bucket(const std::string& url);

  /// In one request, and in flat memory. S3 takes up to 5 GiB that way.
  void put(const std::string& key, const ObjectContent& content);
  /// False if there is no such object.
  bool get(const std::string& key, const Sink& sink);
  /// For a small one, with two tries and little patience.
  std::optional<std::string> peek(const std::string& key);
  void remove(const std::string& key);

  /// Up to 1,000, in the order of their keys. `token` is empty at the start and at the end.
  std::vector<BucketObject> list_page(const std::string& start, std::string& token);
  std::vector<BucketObject> list(const std::string& start);

  /// Ends every request, now and from now on.
  void abort() { aborted_.raise(); }
  std::string name() const { return url_.text(); }

 private:
  Curl::Signed request(const std::string& method, const std::string& target,
                       const Digest& sum) const;
  std::string path_of(const std::string& key) const;
  std::optional<std::string> read_text(Curl::Signed call, int tries);
  /// False if there is no such key. `restart` comes before each try.
  bool perform(
      const Curl::Signed& call, int tries, const std::function<void()>& restart = [] {});
  Curl::Reply perform_once(const Curl::Signed& call);

  BucketUrl url_;
  AwsSettings aws_;
  StopSignal aborted_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Curl>> idle_;  ///< No more than there have been callers at once.
};

/// Calls `work` with each index, on several threads. Throws the first failure, once all have ended.
void in_parallel(std::size_t count, const std::function<void(std::size_t)>& work);

}  // namespace drover
