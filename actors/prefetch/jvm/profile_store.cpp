#include "actors/prefetch/jvm/profile_store.hpp"

#include <array>
#include <boost/endian/conversion.hpp>
#include <unordered_set>

namespace drover {
namespace {

constexpr std::size_t entry_size = sizeof(EntryHash) + 1;

struct Entry {
  EntryHash name = 0;
  std::uint8_t age = 0;
};

std::vector<Entry> entries_in(const std::string& body) {
  const std::vector<std::uint8_t> bytes(body.begin(), body.end());
  std::vector<Entry> entries;
  for (std::size_t at = 0; at + entry_size <= bytes.size(); at += entry_size) {
    entries.push_back({boost::endian::load_little_u64(&bytes[at]), bytes[at + entry_size - 1]});
  }
  return entries;
}

}  // namespace

EntryHash hash_of_name(std::string_view entry_name) {
  EntryHash hash = 0xcbf29ce484222325;
  for (const char letter : entry_name) {
    hash = (hash ^ static_cast<std::uint8_t>(letter)) * 0x100000001b3;
  }
  return hash;
}

Profile ProfileStore::find(std::string_view main_class) {
  const std::lock_guard lock(mutex_);
  Profile profile;
  for (const Entry& entry : entries_in(files_.read(main_class))) {
    profile.push_back(entry.name);
  }
  return profile;
}

void ProfileStore::learn(std::string_view main_class, const Profile& run) {
  std::string body;
  std::unordered_set<EntryHash> seen;
  const auto add = [&](EntryHash name, int age) {
    if (age < age_limit && seen.size() < entry_limit && seen.insert(name).second) {
      std::array<std::uint8_t, entry_size> record{};
      boost::endian::store_little_u64(record.data(), name);
      record.back() = static_cast<std::uint8_t>(age);
      body.append(record.begin(), record.end());
    }
  };
  for (const EntryHash name : run) {
    add(name, 0);
  }
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_in(files_.read(main_class))) {
    add(entry.name, entry.age + 1);
  }
  files_.write(main_class, body);
}

}  // namespace drover
