#include "actors/classes/archives.hpp"

#include <algorithm>
#include <set>

#include "actors/classes/layout.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/hash.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

constexpr auto classes = "classes";
constexpr auto unfinished = "unfinished";
constexpr std::size_t class_limit = 100'000;
constexpr std::size_t due_limit = 32;
/// A tool loads other classes for other work, so now and then a step lists them again.
constexpr unsigned uses_between_lists = 8;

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

void Archives::load() {
  fs::create_directories(folder_);
  folder_ = fs::canonical(folder_);
  for (const fs::path& folder : std::vector<fs::path>(fs::directory_iterator(folder_), {})) {
    const std::string key = folder.filename().string();
    attempt([&] {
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

LaunchAids Archives::aids_for(const ArchiveRecipe& recipe) {
  const auto [found, is_new] = entries_.try_emplace(recipe.key);
  Entry& entry = found->second;
  if (!entry.file.empty() && !is_sound(entry)) {
    report_warning("the archive {} is damaged, and will be made again", entry.file.string());
    evict(recipe.key);
    return {.list_classes = true};
  }
  entry.usage.last_use = Usage::use_now(folder_ / recipe.key);
  const bool is_time = ++entry.uses % uses_between_lists == 0;
  return {entry.file, is_time || (entry.file.empty() && !entry.has_failed), is_new};
}

void Archives::learn(const ArchiveRecipe& recipe, const fs::path& list) {
  const std::vector<std::string> loaded = read_class_list(list);
  if (loaded.empty() || (dump_ && making_.key == recipe.key)) {
    return;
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
  const std::size_t before = merge(read_class_list(folder / classes));
  const std::size_t added = merge(loaded) - before;
  Entry& entry = entries_[recipe.key];
  if (!entry.file.empty() && added < before / 10) {
    return;
  }
  fs::create_directories(folder);
  replace_file(folder / classes, merged);
  entry.usage = {bytes_in(folder), Usage::use_now(folder)};
  if (std::ranges::count(due_, recipe.key, &ArchiveRecipe::key) == 0) {
    due_.push_back(recipe);
  }
  if (due_.size() > due_limit) {
    due_.pop_front();
  }
  make_next();
}

void Archives::make_next() {
  for (auto next = due_.begin(); !dump_ && next != due_.end();) {
    const auto settled = attempt([&] {
      const auto view = outlets_.view_of(next->class_path);
      if (view) {
        const fs::path folder = folder_ / next->key;
        making_ = *next;
        dump_.emplace(making_, ArchiveDump::Paths{*view, folder / classes, folder / unfinished},
                      outlets_.watcher,
                      [this, strand = outlets_.strand] { strand->post([this] { conclude(); }); });
      }
      return view.has_value();
    });
    next = !settled || settled.value() ? due_.erase(next) : std::next(next);
  }
}

void Archives::conclude() {
  const fs::path folder = folder_ / making_.key;
  const bool succeeded = dump_->succeeded();
  dump_.reset();
  attempt([&] {
    Entry& entry = entries_.at(making_.key);
    if (succeeded) {
      const fs::path file = folder / name_by_content(folder / unfinished);
      fs::last_write_time(folder / unfinished, layout::jar_time);
      if (!entry.file.empty()) {
        fs::remove(entry.file);  // A JVM that has it open keeps it.
      }
      fs::rename(folder / unfinished, entry.file = file);
      entry.verified = true;
    } else {
      report_warning("{} could not make an archive; its steps run without",
                     printable(making_.jvm.program.string()));
      fs::remove(folder / classes);  // One torn line is enough, so the next try starts afresh.
    }
    entry.has_failed = !succeeded;
    fs::remove(folder / unfinished);
    entry.usage.bytes = bytes_in(folder);
  });
  outlets_.grew();
  make_next();
}

void Archives::evict(const std::string& key) {
  entries_.erase(key);
  std::erase_if(due_, [&](const ArchiveRecipe& recipe) { return recipe.key == key; });
  attempt([&] { remove_tree(folder_ / key); });
}

bool Archives::is_sound(Entry& entry) {
  const auto sound = attempt([&] {
    return fs::last_write_time(entry.file) == layout::jar_time &&
           (entry.verified || name_by_content(entry.file) == entry.file.filename().string());
  });
  return entry.verified = sound && sound.value();
}

std::size_t Archives::count() const {
  return static_cast<std::size_t>(std::ranges::count_if(
      entries_, [](const auto& entry) { return !entry.second.file.empty(); }));
}

std::map<std::string, Usage> Archives::usage() const {
  std::map<std::string, Usage> all;
  for (const auto& [key, entry] : entries_) {
    all.emplace(key, entry.usage);
  }
  return all;
}

}  // namespace drover
