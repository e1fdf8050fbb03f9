#include "actors/classes/profile_store.hpp"

#include <boost/endian/conversion.hpp>
#include <map>
#include <unordered_set>

#include "actors/platform/hash.hpp"
#include "messages/ids.hpp"

namespace drover {
namespace {

constexpr std::string_view heading = "drover profile 1\n";
constexpr std::size_t entry_size = sizeof(NameHash) + 1;
constexpr std::size_t sum_size = sizeof(Sha256::Sum);
constexpr std::size_t file_limit =
    heading.size() + ProfileStore::entry_limit * entry_size + sum_size;

std::string sum_of(std::string_view bytes) {
  const Sha256::Sum sum = sha256(bytes);
  return {sum.begin(), sum.end()};
}

bool is_sound(std::string_view bytes) {
  return bytes.starts_with(heading) && bytes.size() >= heading.size() + sum_size &&
         bytes.ends_with(sum_of(bytes.substr(0, bytes.size() - sum_size)));
}

}  // namespace

NameHash hash_of_name(std::string_view entry_name) {
  NameHash hash = 0xcbf29ce484222325;
  for (const char letter : entry_name) {
    hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3;
  }
  return hash;
}

ProfileStore::ProfileStore(fs::path folder, std::size_t limit)
    : folder_(std::move(folder)), limit_(limit) {
  trim(0);
}

Profile ProfileStore::find(std::string_view main_class) {
  const std::lock_guard lock(mutex_);
  Profile profile;
  for (const Entry& entry : load(path_of(main_class))) {
    profile.push_back(entry.name);
  }
  return profile;
}

void ProfileStore::learn(std::string_view main_class, const Profile& run) {
  std::string bytes(heading);
  std::unordered_set<NameHash> seen;
  const auto add = [&](NameHash name, int age) {
    if (age < age_limit && seen.size() < entry_limit && seen.insert(name).second) {
      std::array<std::uint8_t, entry_size> record{};
      boost::endian::store_little_u64(record.data(), name);
      record.back() = static_cast<std::uint8_t>(age);
      bytes.append(record.begin(), record.end());
    }
  };
  for (const NameHash name : run) {
    add(name, 0);
  }

  const std::lock_guard lock(mutex_);
  const fs::path path = path_of(main_class);
  for (const Entry& entry : load(path)) {
    add(entry.name, entry.age + 1);
  }
  const bool is_new = !fs::exists(path);
  if (is_new) {
    trim(1);
  }
  replace_file(path, bytes + sum_of(bytes));
  count_ += is_new ? 1 : 0;
}

fs::path ProfileStore::path_of(std::string_view main_class) const {
  return folder_ / Digest{sha256(main_class)}.hex();
}

std::vector<ProfileStore::Entry> ProfileStore::load(const fs::path& path) {
  const auto file = File::open_if_exists(path);
  if (!file) {
    return {};
  }
  const std::string text = file->read_at(0, file_limit);
  if (!is_sound(text)) {
    fs::remove(path);
    trim(0);
    return {};
  }
  const std::vector<std::uint8_t> bytes(text.begin(), text.end() - sum_size);
  std::vector<Entry> entries;
  for (std::size_t at = heading.size(); at + entry_size <= bytes.size(); at += entry_size) {
    entries.push_back({boost::endian::load_little_u64(&bytes[at]), bytes[at + entry_size - 1]});
  }
  return entries;
}

void ProfileStore::trim(std::size_t room) {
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
