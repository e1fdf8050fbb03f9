#include "actors/agent/cache/class_cache.hpp"

#include <algorithm>

#include "actors/agent/cache/tool_folder.hpp"
#include "actors/jars/ascii_path.hpp"
#include "actors/jvm/layout.hpp"
#include "actors/jvm/view.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

/// Some are for attempts that have ended already.
constexpr std::size_t early_build_limit = 64;

std::uint64_t bytes_of(const ClassPath& class_path) {
  std::uint64_t bytes = 0;
  for (const ClassPathFile& file : class_path.files) {
    bytes += file.size;
  }
  return bytes;
}

}  // namespace

ClassCache::ClassCache(const fs::path& folder, std::uint64_t limit, const Outlets& outlets,
                       std::function<void()> loaded)
    : folder_(folder),
      disk_(outlets.blob_io, outlets.turn),
      hasher_(outlets.blob_work, outlets.turn),
      tool_folders_(folder / "v1" / "tools", disk_),
      blobs_(folder / "v1" / "jars", {.send = outlets.send,
                                      .grew = std::bind_front(&ClassCache::take_up_growth, this),
                                      .settled = std::bind_front(&ClassCache::take_up_change, this),
                                      .disk = disk_,
                                      .hasher = hasher_}),
      archives_(folder / "v1" / "archives", views(),
                {.grew = [this] { trim_to(context_.limit); },
                 .blobs = blobs_,
                 .disk = disk_,
                 .blob_work = outlets.blob_work,
                 .turn = outlets.turn,
                 .watcher = outlets.watcher}),
      context_{outlets.send, outlets.turn,  outlets.after, outlets.watcher, disk_, blobs_,
               archives_,    tool_folders_, limit} {
  blobs_.load(std::move(loaded));
}

void ClassCache::introduce() {
  context_.send(blobs_.holdings());
  for (auto& [attempt, holder] : holders_) {
    for (auto& [folder, run] : holder.runs) {
      run.ask_again();
    }
    if (holder.mirrors) {
      holder.mirrors->ask_again();
    }
  }
}

void ClassCache::hold(AttemptId attempt, const std::vector<ClassPath>& class_paths,
                      const std::vector<ToolVersion>& tools) {
  Holder& holder = holders_[attempt];
  for (const ToolVersion& tool : tools) {
    tool_folders_.use(tool_folder_in(folder_, tool), attempt);
  }
  std::vector<BlobCache::Wanted> jars;
  for (const ClassPath& class_path : class_paths) {
    holder.views.insert(view_name(with_ascii_paths(class_path)));
    for (const ClassPathFile& file : class_path.files) {
      jars.push_back({file.digest, file.size});
    }
  }
  blobs_.hold(attempt, jars);
}

void ClassCache::release(AttemptId attempt) {
  early_news_.erase(attempt);
  const auto released = holders_.find(attempt);
  if (released == holders_.end()) {
    return;
  }
  for (const auto& [folder, run] : released->second.runs) {
    past_waits_ += run.waits();
  }
  const bool had_views = !released->second.views.empty();
  holders_.erase(released);
  blobs_.release(attempt);
  tool_folders_.release(attempt);
  trim_to(context_.limit);
  if (had_views) {
    disk_.run([folder = views(), used = in_use().views] {
      if (has_too_many_views(folder)) {
        sweep_views(folder, used);
      }
    });
  }
}

void ClassCache::prepare(AttemptId attempt, const std::string& folder, const JavaStep& submitted,
                         const Variables& environment, JavaRun::Answer answer, bool is_sandboxed) {
  if (const auto checked = result_of([&] { check_class_path(submitted.class_path); }); !checked) {
    return answer(checked.error());
  }
  JavaStep step = submitted;
  step.class_path = with_ascii_paths(submitted.class_path);
  step.stream = step.stream && !is_sandboxed;
  Holder& holder = holders_[attempt];
  using Start = std::pair<JavaRun::Opened, std::optional<ArchiveRecipe>>;
  const auto open = [folder, step, environment, views = views(), manifests = manifests_,
                     is_sandboxed,
                     has_room = !is_sandboxed &&
                                context_.has_room_for_archive(bytes_of(step.class_path))] {
    const Jvm jvm = find_jvm(step, environment);
    const LaunchSite site{real_folder(folder), real_folder(views), jvm, manifests, !is_sandboxed};
    check_can_read(jvm, site.folder, environment);
    check_can_read(jvm, site.shared_views, environment);
    return Start(JavaRun::Opened::at(site),
                 has_room ? archive_recipe(jvm, step, environment) : std::nullopt);
  };
  const auto start = [this, &holder, attempt, folder, step,
                      answer = std::move(answer)](Result<Start> found) {
    if (!found) {
      return answer(found.error());
    }
    if (!holder.runs.contains(folder)) {
      hold(attempt, {step.class_path});
      auto& [opened, recipe] = found.value();
      if (recipe) {
        holder.recipes[folder] = *recipe;
      }
      const auto aids = recipe ? archives_.aids_for(*recipe) : [] { return LaunchAids{}; };
      holder.runs.try_emplace(
          folder, std::move(opened), step,
          JavaRun::Outlets{context_.send, aids, blobs_, disk_, context_.turn, context_.watcher});
    }
    holder.runs.at(folder).await_launch(answer);
  };
  disk_.run(open, holder.life.guard(start));
}

void ClassCache::finish(AttemptId attempt, const std::string& folder, const Report& report) {
  const auto holder = holders_.find(attempt);
  if (holder == holders_.end() || !holder->second.runs.contains(folder)) {
    return report({});
  }
  JavaRun& run = holder->second.runs.at(folder);
  if (const auto recipe = holder->second.recipes.extract(folder)) {
    archives_.learn(
        recipe.mapped(), [list = run.folder() / layout::classes] { return read_class_list(list); },
        [] {});
  }
  run.report_reads([report, traffic = run.take_traffic()] { report(traffic); });
}

void ClassCache::supply(const SupplyAttempt& order, ToolRun::Answer answer) {
  Holder& holder = holders_[order.attempt];
  if (!holder.tools) {
    holder.tools.emplace(context_, folder_, order);
  }
  if (order.has_mirrors && !holder.mirrors) {
    holder.mirrors.emplace(context_, order.attempt, SupplyFolder(order.folder));
  }
  if (auto early = early_news_.extract(order.attempt)) {
    if (holder.mirrors) {
      holder.mirrors->receive(early.mapped().files);
    }
    if (!early.mapped().tool_failure.empty()) {
      holder.tools->give_up(early.mapped().tool_failure);
    }
  }
  holder.tools->await_ready(std::move(answer));
}

void ClassCache::end_supply(AttemptId attempt, const Report& report) {
  const auto found = holders_.find(attempt);
  if (found == holders_.end() || !found->second.tools) {
    return report({});
  }
  Holder& holder = found->second;
  Traffic traffic;
  const auto count_bytes = [&](const std::set<Digest>& blobs) {
    for (const Digest& digest : blobs) {
      traffic.bytes += blobs_.take_bytes(digest);
    }
  };
  count_bytes(holder.tools->blobs());
  std::map<std::string, std::string> jars;
  if (holder.mirrors) {
    count_bytes(holder.mirrors->blobs());
    traffic.round_trips = holder.mirrors->round_trips();
    jars = holder.mirrors->used_files();
    holder.mirrors->report_use();
  }
  holder.tools->learn_classes(std::move(jars), [report, traffic] { report(traffic); });
}

void ClassCache::receive(const JarOutline& message) {
  blobs_.receive(message);
  take_up_change(message.jar.digest);
}

void ClassCache::receive(MirrorFiles message) {
  if (const auto holder = holders_.find(message.attempt);
      holder != holders_.end() && holder->second.mirrors) {
    return holder->second.mirrors->receive(message.files);
  }
  std::ranges::move(message.files, std::back_inserter(early_news_of(message.attempt).files));
}

void ClassCache::receive(const ToolUnavailable& message) {
  if (const auto holder = holders_.find(message.attempt);
      holder != holders_.end() && holder->second.tools) {
    return holder->second.tools->give_up(message.why);
  }
  early_news_of(message.attempt).tool_failure = message.why;
}

ClassCache::EarlyNews& ClassCache::early_news_of(AttemptId attempt) {
  if (early_news_.size() >= early_build_limit && !early_news_.contains(attempt)) {
    early_news_.erase(early_news_.begin());
  }
  return early_news_[attempt];
}

ClassCache::Summary ClassCache::summary() const {
  Summary summary{.tools = tool_folders_.count(),
                  .archives = archives_.stock().count,
                  .archiving = archives_.making() != nullptr,
                  .bytes = blobs_.bytes() + archives_.stock().bytes,
                  .attempts = holders_.size(),
                  .backlog = disk_.backlog() + hasher_.backlog(),
                  .evictions = evictions_,
                  .waits = past_waits_,
                  .counts = blobs_.counts()};
  for (const auto& [digest, blob] : blobs_.entries()) {
    summary.transfers += blob.holders > 0 && !blob.is_complete() ? 1 : 0;
    if (blob.present.bytes() > 0) {
      ++(blob.is_complete() ? summary.whole_blobs : summary.partial_blobs);
    }
  }
  for (const auto& [attempt, holder] : holders_) {
    summary.waiting_steps += holder.tools && holder.tools->is_waiting() ? 1 : 0;
    summary.waiting_steps += holder.inputs && holder.inputs->is_waiting() ? 1 : 0;
    summary.waiting_steps += holder.mirrors && holder.mirrors->is_waiting() ? 1 : 0;
    for (const auto& [folder, run] : holder.runs) {
      summary.waiting_steps += run.is_waiting() ? 1 : 0;
      summary.waits += run.waits();
    }
  }
  return summary;
}

void ClassCache::take_up_growth(bool was_requested) {
  for (auto& [attempt, holder] : holders_) {
    for (auto& [folder, run] : holder.runs) {
      run.advance(was_requested);
    }
  }
  trim_to(context_.limit);
}

void ClassCache::take_up_change(const Digest& digest) {
  for (auto& [attempt, holder] : holders_) {
    for (auto& [folder, run] : holder.runs) {
      if (run.covers(digest)) {
        run.advance();
      }
    }
    if (holder.tools) {
      holder.tools->note(digest);
    }
    if (holder.mirrors) {
      holder.mirrors->note(digest);
    }
    if (holder.inputs) {
      holder.inputs->note_change();
    }
  }
  archives_.make_next();
  // Just after a restart, blobs are verified while some attempts have yet to say what they hold.
  if (blobs_.counts().bytes_fetched > 0 && blobs_.at(digest).holders == 0) {
    context_.turn([this] { trim_to(context_.limit); });
  }
}

ClassCache::InUse ClassCache::in_use() const {
  InUse used;
  for (const auto& [attempt, holder] : holders_) {
    used.views.insert(holder.views.begin(), holder.views.end());
    for (const auto& [folder, recipe] : holder.recipes) {
      used.archives.insert(recipe.key);
    }
    if (holder.tools && holder.tools->recipe()) {
      used.archives.insert(holder.tools->recipe()->key);
    }
  }
  if (const ArchiveRecipe* recipe = archives_.making()) {
    for (const ClassPathFile& file : recipe->class_path.files) {
      used.blobs.insert(file.digest);
    }
    used.views.insert(view_name(recipe->class_path));
    used.archives.insert(recipe->key);
  }
  return used;
}

void ClassCache::trim_to(std::uint64_t limit) {
  const auto bytes = [&] { return blobs_.bytes() + archives_.stock().bytes; };
  // Until its listing is read, a tool's files look like nobody's.
  const auto reads_listings = [](const auto& holder) {
    return holder.second.tools && holder.second.tools->lacks_listings();
  };
  if (bytes() <= limit || (limit > 0 && std::ranges::any_of(holders_, reads_listings))) {
    return;
  }
  const InUse used = in_use();
  std::set<Digest> evicted;
  std::multimap<Usage::Clock::time_point, std::function<void()>> evictions;
  for (const auto& [key, usage] : archives_.stock().usage) {
    if (!used.archives.contains(key)) {
      evictions.emplace(usage.last_use, [this, key = key] { archives_.evict(key); });
    }
  }
  for (const auto& [digest, blob] : blobs_.entries()) {
    if (blob.can_be_evicted() && !used.blobs.contains(digest)) {
      evictions.emplace(blob.last_use, [&, digest = digest] {
        blobs_.evict(digest, limit > 0);
        evicted.insert(digest);
      });
    }
  }
  // A little more than it must, or a full cache would do all this for each batch that arrives.
  for (auto next = evictions.begin(); next != evictions.end() && bytes() > limit - limit / 20;
       ++next) {
    next->second();
    ++evictions_;
  }
  if (!evicted.empty()) {
    tool_folders_.note_evictions(evicted);
    disk_.run([folder = views(), used = used.views] { sweep_views(folder, used); });
  }
}

}  // namespace drover
