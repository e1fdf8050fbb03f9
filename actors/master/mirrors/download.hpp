// One try at fetching a file from a Maven repository. A file is kept only once it has passed its
// checksum, or, where the repository has none, once it looks like what its name says.
#pragma once

#include "actors/blobs/blob_store.hpp"
#include "actors/master/curl.hpp"

namespace drover {

struct UpstreamServer {
  std::string url;  ///< It ends in a slash.
  std::string credentials;
  Curl& curl;
  const std::atomic<bool>& is_abandoned;
};

struct Download {
  BlobRef blob;         ///< Null if there is no such file, or after a failure.
  std::string failure;  ///< Usually empty.
  /// After a failure, the least time to wait for another try. Unset if none would help.
  std::optional<Duration> retry_after;
  bool is_outage =
      false;  ///< Upstream is down or busy, as opposed to refusing or sending nonsense.
};

/// Blocks, and throws nothing.
Download download(const UpstreamServer& upstream, const std::string& path, BlobStore& store);

/// The URL in the form in which it is kept. Throws an Error that says what is wrong with it.
std::string checked_mirror_url(const std::string& url);

}  // namespace drover
