#include "actors/classes/class_cache.hpp"

#include <algorithm>

#include "actors/classes/layout.hpp"
#include "actors/classes/view.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

constexpr std::size_t remembered_evictions = 10'000;

fs::path real_folder(const fs::path& folder) {
  fs::create_directories(folder);
  return fs::canonical(folder);
}

/// An archive that pushed its own jars out of the cache, or itself, would be made for nothing.
bool leaves_room_for_archive(const ClassPath& class_path, std::uint64_t limit) {
  std::uint64_t bytes = 64 * mebibyte;
  for (const ClassPathFile& file : class_path.files) {
    bytes += file.size;
  }
  return bytes <= limit;
}

}  // namespace

ClassCache::ClassCache(const fs::path& folder, std::uint64_t limit, Outlets outlets)
    : folder_(fs::absolute(folder) / "v1"),
      limit_(limit),
      outlets_(std::move(outlets)),
      jars_(folder_ / "jars", {.send = outlets_.send,
                               .changed = [this] { take_up_change(); },
                               .strand = outlets_.strand,
                               .slow = outlets_.slow}),
      archives_(folder_ / "archives",
                {.view_of = [this](const ClassPath& class_path) { return shared_view(class_path); },
                 .grew = [this] { trim_to(limit_); },
                 .strand = outlets_.strand,
                 .watcher = outlets_.watcher}) {}

void ClassCache::load() {
  jars_.load();
  archives_.load();
}

void ClassCache::introduce() {
  outlets_.send(jars_.holdings());
  for_each_run(&JavaRun::ask_again);
}

void ClassCache::hold(BuildId build, const std::vector<ClassPath>& class_paths) {
  for (const ClassPath& class_path : class_paths) {
    holders_[build].views.insert(view_name(class_path));
    for (const ClassPathFile& file : class_path.files) {
      holders_[build].jars.insert(file.digest);
      jars_.expect(file);
    }
  }
}

void ClassCache::release(BuildId build) {
  const auto released = holders_.extract(build);
  if (!released) {
    return;
  }
  for (const Digest& digest : released.mapped().jars) {
    const auto holds = [&](const auto& holder) { return holder.second.jars.contains(digest); };
    if (std::ranges::none_of(holders_, holds)) {
      jars_.release(digest);
    }
  }
  for (const auto& [folder, run] : released.mapped().runs) {
    counts_.waits += run.waits();
  }
  trim_to(limit_);
  attempt([&] {
    if (has_too_many_views(folder_ / "views")) {
      sweep_views(folder_ / "views", in_use().views);
    }
  });
}

void ClassCache::prepare(BuildId build, const std::string& folder, const JavaStep& step,
                         const Variables& environment, const JavaRun::Answer& answer) {
  const auto run = attempt([&] {
    JavaRun* known = find_run(build, folder);
    return known ? known : &start_run(build, folder, step, environment);
  });
  if (run) {
    run.value()->await_launch(answer);
  } else {
    answer(run.error());
  }
}

ClassTraffic ClassCache::finish(BuildId build, const std::string& folder) {
  JavaRun* run = find_run(build, folder);
  if (run == nullptr) {
    return {};
  }
  // A build doesn't depend on either.
  attempt([&] { run->report_reads(); });
  if (const auto recipe = holders_[build].recipes.extract(folder)) {
    attempt([&] { archives_.learn(recipe.mapped(), run->folder() / layout::classes); });
  }
  return run->take_traffic();
}

void ClassCache::receive(const JarOutline& message) {
  jars_.receive(message);
  for_each_run([](JavaRun& run) { run.advance(); });
}

void ClassCache::receive(const JarBytes& message) {
  jars_.receive(message);
  counts_.bytes_fetched += message.bytes.size();
  for_each_run([&](JavaRun& run) { run.advance(message.requested); });
  trim_to(limit_);
}

ClassCache::Summary ClassCache::summary() const {
  Summary summary{.archives = archives_.count(),
                  .archiving = archives_.making() != nullptr,
                  .bytes = bytes(),
                  .builds = holders_.size(),
                  .counts = counts_};
  for (const auto& [digest, jar] : jars_.jars()) {
    summary.transfers += jar.is_expected && !jar.file.is_complete() ? 1 : 0;
    if (jar.file.present().bytes() > 0) {
      ++(jar.file.is_complete() ? summary.whole_jars : summary.partial_jars);
    }
  }
  for (const auto& [build, holder] : holders_) {
    for (const auto& [folder, run] : holder.runs) {
      summary.waiting_steps += run.is_waiting() ? 1 : 0;
      summary.counts.waits += run.waits();
    }
  }
  return summary;
}

JavaRun* ClassCache::find_run(BuildId build, const std::string& folder) {
  const auto holder = holders_.find(build);
  if (holder == holders_.end() || !holder->second.runs.contains(folder)) {
    return nullptr;
  }
  return &holder->second.runs.at(folder);
}

JavaRun& ClassCache::start_run(BuildId build, const std::string& folder, const JavaStep& step,
                               const Variables& environment) {
  check_class_path(step.class_path);
  const LaunchSite site{real_folder(folder), real_folder(folder_ / "views"),
                        find_jvm(step, environment)};
  hold(build, {step.class_path});
  for (const ClassPathFile& file : step.class_path.files) {
    ++(jars_.at(file.digest).file.is_complete() ? counts_.hits : counts_.misses);
    counts_.refetches += evicted_.erase(file.digest);
  }
  std::optional<ArchiveRecipe> recipe;
  if (leaves_room_for_archive(step.class_path, limit_)) {
    recipe = archive_recipe(site.jvm, step, environment);
  }
  if (recipe) {
    holders_[build].recipes[folder] = *recipe;
  }
  JavaRun run(site, step, jars_, outlets_.send,
              [this, recipe] { return recipe ? archives_.aids_for(*recipe) : LaunchAids{}; });
  run.listen(outlets_.watcher, [this, build, folder, strand = outlets_.strand](std::string bytes) {
    strand->post([this, build, folder, bytes = std::move(bytes)] {
      if (JavaRun* asking = find_run(build, folder)) {
        asking->take_requests(bytes);
      }
    });
  });
  return holders_[build].runs.emplace(folder, std::move(run)).first->second;
}

void ClassCache::for_each_run(const std::function<void(JavaRun&)>& visit) {
  for (auto& [build, holder] : holders_) {
    for (auto& [folder, run] : holder.runs) {
      visit(run);
    }
  }
}

void ClassCache::take_up_change() {
  for_each_run([](JavaRun& run) { run.advance(); });
  archives_.make_next();
  // Just after a restart, jars are verified while some builds have yet to say what they hold.
  if (counts_.bytes_fetched > 0) {
    outlets_.strand->post([this] { trim_to(limit_); });
  }
}

std::optional<fs::path> ClassCache::shared_view(const ClassPath& class_path) {
  std::vector<CachedJar*> jars;
  for (const ClassPathFile& file : class_path.files) {
    if (!jars_.jars().contains(file.digest) || !jars_.at(file.digest).file.is_verified()) {
      return std::nullopt;
    }
    jars.push_back(&jars_.at(file.digest).file);
  }
  const fs::path view = real_folder(folder_ / "views") / view_name(class_path);
  lay_out_view(view, class_path, jars);
  return view;
}

std::uint64_t ClassCache::bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [digest, jar] : jars_.jars()) {
    bytes += jar.file.present().bytes();
  }
  for (const auto& [key, usage] : archives_.usage()) {
    bytes += usage.bytes;
  }
  return bytes;
}

ClassCache::InUse ClassCache::in_use() const {
  InUse used;
  for (const auto& [build, holder] : holders_) {
    used.jars.insert(holder.jars.begin(), holder.jars.end());
    used.views.insert(holder.views.begin(), holder.views.end());
    for (const auto& [folder, recipe] : holder.recipes) {
      used.archives.insert(recipe.key);
    }
  }
  if (const ArchiveRecipe* recipe = archives_.making()) {
    for (const ClassPathFile& file : recipe->class_path.files) {
      used.jars.insert(file.digest);
    }
    used.views.insert(view_name(recipe->class_path));
    used.archives.insert(recipe->key);
  }
  return used;
}

void ClassCache::trim_to(std::uint64_t limit) {
  std::uint64_t total = bytes();
  if (total <= limit) {
    return;
  }
  const InUse used = in_use();
  std::multimap<Usage::Clock::time_point, std::function<void()>> evictions;
  for (const auto& [key, usage] : archives_.usage()) {
    if (!used.archives.contains(key)) {
      evictions.emplace(usage.last_use, [&, key = key, size = usage.bytes] {
        archives_.evict(key);
        total -= size;
      });
    }
  }
  for (const auto& [digest, jar] : jars_.jars()) {
    const std::uint64_t size = jar.file.present().bytes();
    if (size > 0 && !jar.verifying && !used.jars.contains(digest)) {
      evictions.emplace(jar.last_use, [&, digest = digest, size] {
        jars_.evict(digest);
        if (limit > 0) {
          evicted_.insert(digest);
        }
        total -= size;
      });
    }
  }
  if (evictions.empty()) {
    return;
  }
  if (evicted_.size() > remembered_evictions) {
    evicted_.clear();
  }
  for (auto next = evictions.begin(); next != evictions.end() && total > limit; ++next) {
    next->second();
    ++counts_.evictions;
  }
  attempt([&] { sweep_views(folder_ / "views", used.views); });
}

}  // namespace drover
