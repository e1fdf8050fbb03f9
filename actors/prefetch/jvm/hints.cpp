#include "actors/prefetch/jvm/hints.hpp"

#include <algorithm>

#include "actors/prefetch/jvm/references.hpp"

namespace drover {
namespace {

/// A later request queues behind these bytes: for 20 ms, at 100 Mbit/s.
constexpr std::uint64_t request_budget = 256 * kibibyte;
/// These travel while the JVM boots.
constexpr std::uint64_t start_budget = 768 * kibibyte;
constexpr std::uint64_t registry_budget = 256 * kibibyte;
/// What a profile names is all but sure to be read.
constexpr std::uint64_t profile_budget = 64 * mebibyte;
constexpr std::uint64_t largest_profiled_entry = 8 * mebibyte;
constexpr std::size_t unfinished_limit = 4096;

}  // namespace

Hints::Hints(std::vector<std::shared_ptr<const JarAnalysis>> jars) : jars_(std::move(jars)) {
  for (std::uint32_t jar = 0; jar < jars_.size(); ++jar) {
    taken_.emplace_back(jars_[jar]->entry_count());
    for (std::uint32_t index = 0; index < jars_[jar]->entry_count(); ++index) {
      names_.push_back({entry({jar, index}).name, {jar, index}});
    }
  }
  std::ranges::stable_sort(names_, {}, &Named::name);
}

std::vector<Span> Hints::at_start(std::string_view main_class, const Profile& profile) {
  if (!profile.empty()) {
    Walk replay{profile_budget, largest_profiled_entry};
    for (const EntryHash name : profile) {
      if (replay.budget > 0) {
        take_named(name, replay);
      }
    }
    return std::move(replay.spans);
  }

  Walk registries{registry_budget, request_budget};
  for (const Named& named : names_) {
    if (entry(named.place).is_registry && registries.budget > 0) {
      take(named.place, registries);
    }
  }
  unfinished_ = std::move(registries.frontier);

  Walk walk{start_budget, request_budget, std::move(registries.spans)};
  take_named(hash_of_name(entry_of_class(main_class)), walk);
  return finish(walk);
}

std::vector<Span> Hints::after(const Digest& jar, std::uint64_t offset) {
  const auto found = std::ranges::find(jars_, jar, &JarAnalysis::digest);
  const auto index = found == jars_.end() ? std::nullopt : (*found)->entry_at(offset);
  if (!index) {
    return {};
  }
  const Place place{static_cast<std::uint32_t>(found - jars_.begin()),
                    static_cast<std::uint32_t>(*index)};
  if (taken_[place.jar][place.entry]) {
    return {};  // The JVM has only caught up with the link, which more bytes wouldn't help.
  }
  Walk walk{request_budget, request_budget};
  take(place, walk);
  return finish(walk);
}

void Hints::take(Place place, Walk& walk) {
  if (taken_[place.jar][place.entry]) {
    return;
  }
  taken_[place.jar][place.entry] = true;
  const ByteRange range = entry(place).range();
  walk.spans.push_back({jars_[place.jar]->blob(), range});
  walk.budget -= std::min(walk.budget, range.size());
  walk.frontier.push_back(place);
}

void Hints::take_named(EntryHash name, Walk& walk) {
  const auto matches = std::ranges::equal_range(names_, name, {}, &Named::name);
  for (const Named& match : matches) {
    // The first jar's class hides the others, but a program may list every jar's resource.
    const bool is_hidden = entry(match.place).is_class && match.place.jar != matches[0].place.jar;
    if (!is_hidden && entry(match.place).range().size() <= walk.largest_entry) {
      take(match.place, walk);
    }
  }
}

std::vector<Span> Hints::finish(Walk& walk) {
  const auto links_of = [&](Place place) -> const auto& {
    return jars_[place.jar]->links_of(place.entry);
  };
  // What the walk's own references leave of the budget goes to earlier walks.
  while (walk.budget > 0 && !(walk.frontier.empty() && unfinished_.empty())) {
    std::deque<Place>& source = walk.frontier.empty() ? unfinished_ : walk.frontier;
    const auto& links = links_of(source.front());
    for (const EntryHash name : links.supertypes) {
      take_named(name, walk);
    }
    for (const EntryHash name : links.others) {
      if (walk.budget > 0) {
        take_named(name, walk);
      }
    }
    if (walk.budget > 0) {
      source.pop_front();
    }
  }
  // A class is of no use without its supertypes, so they may exceed the budget. The frontier grows
  // as this goes.
  for (std::size_t index = 0; index < walk.frontier.size(); ++index) {
    for (const EntryHash name : links_of(walk.frontier[index]).supertypes) {
      take_named(name, walk);
    }
  }
  unfinished_.insert(unfinished_.begin(), walk.frontier.begin(), walk.frontier.end());
  unfinished_.resize(std::min(unfinished_.size(), unfinished_limit));
  return std::move(walk.spans);
}

}  // namespace drover
