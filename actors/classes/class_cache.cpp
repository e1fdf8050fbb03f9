#include "actors/classes/class_cache.hpp"

#include <algorithm>

#include "config/rules.hpp"

namespace drover {
namespace {

fs::path real_folder(const fs::path& folder) {
  fs::create_directories(folder);
  return fs::canonical(folder);
}

}  // namespace

ClassCache::ClassCache(const fs::path& folder, Outlets outlets)
    : folder_(fs::absolute(folder) / "v1"),
      outlets_(std::move(outlets)),
      jars_(
          folder_ / "jars",
          {.send = outlets_.send,
           .changed = [this](const Digest&) { for_each_run([](JavaRun& run) { run.advance(); }); },
           .strand = outlets_.strand,
           .slow = outlets_.slow}) {}

void ClassCache::introduce() {
  outlets_.send(jars_.holdings());
  for_each_run(&JavaRun::ask_again);
}

void ClassCache::hold(BuildId build, const std::vector<ClassPath>& class_paths) {
  for (const ClassPath& class_path : class_paths) {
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
      jars_.at(digest).is_expected = false;
      jars_.at(digest).unreported_bytes = 0;
    }
  }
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
  return run ? run->take_traffic() : ClassTraffic{};
}

void ClassCache::receive(const JarOutline& message) {
  jars_.receive(message);
  for_each_run([](JavaRun& run) { run.advance(); });
}

void ClassCache::receive(const JarBytes& message) {
  jars_.receive(message);
  for_each_run([&](JavaRun& run) { run.advance(message.requested); });
}

ClassCache::Summary ClassCache::summary() const {
  Summary summary{.builds = holders_.size()};
  for (const auto& [digest, jar] : jars_.jars()) {
    const std::uint64_t bytes = jar.file.present().bytes();
    summary.bytes += bytes;
    (jar.file.is_complete() ? summary.whole_jars : summary.partial_jars) += bytes > 0 ? 1 : 0;
  }
  for (const auto& [build, holder] : holders_) {
    for (const auto& [folder, run] : holder.runs) {
      summary.waiting_steps += run.is_waiting() ? 1 : 0;
      summary.waits += run.waits();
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
  JavaRun run(site, step, jars_, outlets_.send);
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

}  // namespace drover
