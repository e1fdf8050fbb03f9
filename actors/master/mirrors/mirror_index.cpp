#include "actors/master/mirrors/mirror_index.hpp"

#include <fmt/core.h>

#include <sstream>
#include <utility>

#include "actors/blobs/repository_path.hpp"

namespace drover {

constexpr std::string_view heading = "drover mirror 1\n";
constexpr std::chrono::hours long_rest{24};

MirrorIndex MirrorIndex::parse(const std::string& journal, const std::set<Digest>& present) {
  MirrorIndex index;
  std::istringstream lines(journal.starts_with(heading) ? journal.substr(heading.size()) : "");
  // A last line with no end was cut short.
  for (std::string line; std::getline(lines, line) && !lines.eof();) {
    std::istringstream fields(line);
    std::string sum;
    std::uint64_t size = 0;
    std::string path;
    std::getline((fields >> sum >> size).ignore(), path);
    if (const auto digest = Digest::from_hex(sum);
        digest && present.contains(*digest) && is_repository_path(path)) {
      index.put(path, *digest, size, {});
      index.by_use_.back().used = index.by_use_.back().noted = std::nullopt;
      index.lines_.clear();
    }
  }
  return index;
}

std::string MirrorIndex::rewritten() {
  lines_ = heading;
  line_count_ = 0;
  for (const Entry& entry : by_use_) {
    note(entry);
  }
  return take_lines();
}

std::optional<Digest> MirrorIndex::find(const std::string& path, Time now) {
  const auto found = by_path_.find(path);
  if (found == by_path_.end()) {
    return std::nullopt;
  }
  by_use_.splice(by_use_.end(), by_use_, found->second);
  Entry& entry = by_use_.back();
  entry.used = now;
  if (!entry.noted || now - *entry.noted > long_rest) {
    entry.noted = now;
    note(entry);
  }
  return entry.digest;
}

std::vector<Digest> MirrorIndex::put(const std::string& path, const Digest& digest,
                                     std::uint64_t size, Time now) {
  bytes_ += ++path_counts_[digest] == 1 ? size : 0;
  std::vector<Digest> unused = erase(path);
  const auto entry = by_use_.insert(by_use_.end(), {path, digest, size, now, now});
  by_path_.emplace(entry->path, entry);
  note(*entry);
  return unused;
}

std::vector<Digest> MirrorIndex::erase(const std::string& path) {
  const auto found = by_path_.extract(path);
  if (!found) {
    return {};
  }
  const Entry entry = *found.mapped();
  by_use_.erase(found.mapped());
  if (--path_counts_.at(entry.digest) > 0) {
    return {};
  }
  path_counts_.erase(entry.digest);
  bytes_ -= entry.size;
  return {entry.digest};
}

std::vector<Digest> MirrorIndex::trim_to(std::uint64_t limit, Time now) {
  std::vector<Digest> unused;
  while (!by_use_.empty() && bytes_ + overhead * by_path_.size() > limit) {
    const Entry oldest = by_use_.front();
    if (oldest.used && now - *oldest.used < protection) {
      break;
    }
    for (const Digest& digest : erase(oldest.path)) {
      unused.push_back(digest);
    }
  }
  return unused;
}

std::set<Digest> MirrorIndex::blobs() const {
  std::set<Digest> digests;
  for (const auto& [digest, count] : path_counts_) {
    digests.insert(digest);
  }
  return digests;
}

void MirrorIndex::note(const Entry& entry) {
  lines_ += fmt::format("{} {} {}\n", entry.digest.hex(), entry.size, entry.path);
  ++line_count_;
}

}  // namespace drover
