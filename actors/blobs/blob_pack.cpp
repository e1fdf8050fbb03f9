#include "actors/blobs/blob_pack.hpp"

#include <fmt/core.h>

#include <sstream>

#include "messages/result.hpp"

namespace drover {
namespace {

constexpr std::size_t heading_limit = 100;

Error malformed() {
  return {Error::Kind::invalid,
          fmt::format("a pack is up to {} blobs, each a line \"SHA256 SIZE\" and then its bytes",
                      pack_blob_limit)};
}

}  // namespace

std::string pack_heading(const Digest& digest, std::uint64_t size) {
  return fmt::format("{} {}\n", digest.hex(), size);
}

void PackDraft::append(std::string_view bytes) {
  while (!bytes.empty()) {
    if (bytes_to_go_ > 0) {
      const std::string_view part = bytes.substr(0, bytes_to_go_);
      blobs_.back().second.append(part);
      bytes_to_go_ -= part.size();
      bytes.remove_prefix(part.size());
    } else {
      heading_ += bytes.front();
      bytes.remove_prefix(1);
      if (heading_.ends_with('\n') || heading_.size() > heading_limit) {
        begin_blob();
      }
    }
  }
}

void PackDraft::begin_blob() {
  std::string sum;
  std::istringstream(heading_) >> sum >> bytes_to_go_;
  const auto digest = Digest::from_hex(sum);
  if (!digest || std::exchange(heading_, {}) != pack_heading(*digest, bytes_to_go_) ||
      blobs_.size() == pack_blob_limit) {
    throw malformed();
  }
  blobs_.emplace_back(*digest, store_);
}

void PackDraft::keep_durably() {
  if (bytes_to_go_ > 0 || !heading_.empty()) {
    throw malformed();
  }
  std::map<Digest, fs::path> files;
  for (auto& [digest, draft] : blobs_) {
    files[draft.digest(digest)] = draft.file().path();
  }
  store_.replicate(files);
  store_.sync();
  for (auto& [digest, draft] : blobs_) {
    draft.keep(digest);
  }
  sync_folder(store_.folder());
}

}  // namespace drover
