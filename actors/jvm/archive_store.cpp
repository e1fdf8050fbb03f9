#include "actors/jvm/archive_store.hpp"

#include <set>

#include "actors/jvm/layout.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto classes = "classes";
constexpr auto unfinished = "unfinished";
constexpr std::size_t entry_limit = 10'000;
constexpr std::size_t class_limit = 100'000;
/// A tool loads other classes for other work, so now and then a step lists them again.
constexpr unsigned uses_between_lists = 8;
/// A log can't say where an archived class came from, so such a run goes without the archive.
constexpr unsigned uses_between_logs = 32;

std::string name_by_content(const fs::path& archive) {
  return Digest{sha256_of(File(archive, O_RDONLY))}.hex() + ".jsa";
}

std::uint64_t bytes_in(const fs::path& folder) {
  std::uint64_t bytes = 0;
  for (const auto& file : fs::directory_iterator(folder)) {
    bytes += fs::file_size(file);
  }
  return bytes;
}

}  // namespace

void ArchiveStore::load() {
  fs::create_directories(folder_);
  folder_ = fs::canonical(folder_);
  for (const fs::path& folder : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    const std::string key = folder.filename().string();
    result_of([&] {
      for (const auto& file : fs::directory_iterator(folder)) {
        if (file.path().extension() == ".jsa") {
          entries_[key] = {.file = file, .usage = {bytes_in(folder), Usage::last_use_of(folder)}};
        }
      }
    });
    if (!entries_.contains(key)) {
      remove_tree(folder);
    }
  }
}

LaunchAids ArchiveStore::aids_for(const ArchiveRecipe& recipe) {
  if (entries_.size() > entry_limit) {  // The cache's limit bounds those that have bytes.
    std::erase_if(entries_, [](const auto& entry) { return entry.second.usage.bytes == 0; });
  }
  const auto [found, is_new] = entries_.try_emplace(recipe.key);
  Entry& entry = found->second;
  if (!entry.file.empty() && !is_sound(entry)) {
    report_warning("the archive {} is damaged, and will be made again", entry.file.string());
    evict(recipe.key);
    return {.list_classes = true};
  }
  entry.usage.last_use = Usage::use_now(folder_ / recipe.key);
  const bool is_time =
      ++entry.uses % (recipe.is_for_tools() ? uses_between_logs : uses_between_lists) == 0;
  return {is_time && recipe.is_for_tools() ? fs::path() : entry.file,
          is_time || (entry.file.empty() && !entry.has_failed), is_new};
}

bool ArchiveStore::learn(const ArchiveRecipe& recipe, const std::vector<std::string>& loaded) {
  if (loaded.empty()) {
    return false;
  }
  const fs::path folder = folder_ / recipe.key;
  std::set<std::string> seen;
  std::string merged;
  const auto merge = [&](const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      if (seen.size() < class_limit && seen.insert(line).second) {
        merged.append(line).push_back('\n');
      }
    }
    return seen.size();
  };
  // The lines for tools refer to each other by number, so a new list replaces the old.
  const auto known =
      recipe.is_for_tools() ? std::vector<std::string>() : read_class_list(folder / classes);
  const std::size_t before = merge(known);
  const bool is_unfit = shows_security_manager(loaded) && !shows_security_manager(known);
  const std::size_t added = merge(loaded) - before;
  Entry& entry = entries_[recipe.key];
  if (!entry.file.empty() && !is_unfit && added < before / 10) {
    return false;
  }
  fs::create_directories(folder);
  replace_file(folder / classes, merged);
  entry.usage = {bytes_in(folder), Usage::use_now(folder)};
  return true;
}

ArchiveDump::Paths ArchiveStore::paths_for(const ArchiveRecipe& recipe,
                                           const fs::path& view) const {
  return {view, folder_ / recipe.key / classes, folder_ / recipe.key / unfinished};
}

void ArchiveStore::conclude(const ArchiveRecipe& recipe, bool succeeded) {
  const fs::path folder = folder_ / recipe.key;
  Entry& entry = entries_.at(recipe.key);
  if (succeeded) {
    const fs::path file = folder / name_by_content(folder / unfinished);
    fs::last_write_time(folder / unfinished, layout::blob_time);
    if (!entry.file.empty()) {
      fs::remove(entry.file);  // A JVM that has it open keeps it.
    }
    fs::rename(folder / unfinished, entry.file = file);
    entry.verified = true;
  } else {
    report_warning("{} could not make an archive; its steps run without",
                   printable(recipe.jvm.program.string()));
    fs::remove(folder / classes);  // One torn line is enough, so the next try starts afresh.
  }
  entry.has_failed = !succeeded;
  fs::remove(folder / unfinished);
  entry.usage.bytes = bytes_in(folder);
}

void ArchiveStore::evict(const std::string& key) {
  entries_.erase(key);
  result_of([&] { remove_tree(folder_ / key); });
}

ArchiveStore::Stock ArchiveStore::stock() const {
  Stock stock;
  for (const auto& [key, entry] : entries_) {
    stock.usage.emplace(key, entry.usage);
    stock.count += entry.file.empty() ? 0 : 1;
    stock.bytes += entry.usage.bytes;
  }
  return stock;
}

bool ArchiveStore::is_sound(Entry& entry) {
  const auto sound = result_of([&] {
    return fs::last_write_time(entry.file) == layout::blob_time &&
           (entry.verified || name_by_content(entry.file) == entry.file.filename().string());
  });
  return entry.verified = sound && sound.value();
}

}  // namespace drover
