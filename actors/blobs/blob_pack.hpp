// Many small blobs in one upload, which costs one round trip and two syncs for all of them.
//
//     for each blob: "SHA256 SIZE\n", and then its bytes
#pragma once

#include <list>

#include "actors/blobs/blob_store.hpp"

namespace drover {

constexpr std::size_t pack_blob_limit = 250;
constexpr std::uint64_t pack_size_limit = 64 * mebibyte;

/// What comes before a blob's bytes.
std::string pack_heading(const Digest& digest, std::uint64_t size);

/// A pack on its way in. It leaves nothing behind unless it is kept. Every call blocks.
class PackDraft {
 public:
  explicit PackDraft(BlobStore& store) : store_(store) {}

  /// Both throw Error if the pack is malformed.
  void append(std::string_view bytes);
  void keep_durably();

 private:
  void begin_blob();

  BlobStore& store_;
  std::string heading_;
  std::uint64_t bytes_to_go_ = 0;
  std::list<std::pair<Digest, BlobDraft>> blobs_;
};

}  // namespace drover
