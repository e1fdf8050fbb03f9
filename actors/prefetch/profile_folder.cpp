#include "actors/prefetch/profile_folder.hpp"

#include <map>

#include "actors/platform/hash.hpp"
#include "messages/ids.hpp"

namespace drover {
namespace {

constexpr std::size_t sum_size = sizeof(Sha256::Sum);
constexpr std::uint64_t profile_bytes = 16 * mebibyte;

std::string sum_of(std::string_view bytes) {
  const Sha256::Sum sum = sha256(bytes);
  return {sum.begin(), sum.end()};
}

}  // namespace

ProfileFolder::ProfileFolder(fs::path folder, std::string heading, std::size_t limit)
    : folder_(std::move(folder)), heading_(std::move(heading)), limit_(limit) {
  trim(0);
}

std::string ProfileFolder::read(std::string_view key) {
  const auto file = File::open_if_exists(path_of(key));
  if (!file) {
    return {};
  }
  const std::string bytes = file->read_at(0, std::min(file->size(), profile_bytes));
  if (bytes.starts_with(heading_) && bytes.size() >= heading_.size() + sum_size) {
    const std::string_view summed(bytes.data(), bytes.size() - sum_size);
    if (bytes.ends_with(sum_of(summed))) {
      return std::string(summed.substr(heading_.size()));
    }
  }
  fs::remove(file->path());
  trim(0);
  return {};
}

void ProfileFolder::write(std::string_view key, std::string_view body) {
  const bool is_new = !fs::exists(path_of(key));
  if (is_new) {
    trim(1);
  }
  const std::string summed = heading_ + std::string(body);
  replace_file(path_of(key), summed + sum_of(summed));
  count_ += is_new ? 1 : 0;
}

fs::path ProfileFolder::path_of(std::string_view key) const {
  return folder_ / Digest{sha256(key)}.hex();
}

void ProfileFolder::trim(std::size_t room) {
  fs::create_directories(folder_);
  std::multimap<std::time_t, fs::path> by_age;
  for (const fs::path& path : fs::directory_iterator(folder_)) {
    by_age.emplace(fs::last_write_time(path), path);
  }
  while (!by_age.empty() && by_age.size() + room > limit_) {
    remove_tree(by_age.extract(by_age.begin()).mapped());
  }
  count_ = by_age.size();
}

}  // namespace drover
