// Guesses what a JVM on one class path will read next: from a profile, or by a breadth-first walk
// over references. Each walk has a budget of bytes, and names no entry that an earlier one has.
#pragma once

#include <deque>
#include <memory>
#include <vector>

#include "actors/blobs/lanes.hpp"
#include "actors/prefetch/jvm/jar_analysis.hpp"

namespace drover {

class Hints {
 public:
  /// `jars` are in the JVM's search order.
  explicit Hints(std::vector<std::shared_ptr<const JarAnalysis>> jars);

  /// What a JVM is likely to need first: what the profile names, or without one
  /// the main class and its kin, and the registries.
  std::vector<Span> at_start(std::string_view main_class, const Profile& profile);
  /// What is likely to follow the entry at `offset`. Nothing for a jar of another class path.
  std::vector<Span> after(const Digest& jar, std::uint64_t offset);

 private:
  struct Place {
    std::uint32_t jar = 0;
    std::uint32_t entry = 0;
  };
  struct Named {
    EntryHash name = 0;
    Place place;
  };
  struct Walk {
    std::uint64_t budget = 0;
    std::uint64_t largest_entry = 0;
    std::vector<Span> spans;
    std::deque<Place> frontier;  ///< Named, but not all that they refer to is.
  };

  const JarAnalysis::Entry& entry(Place place) const {
    return jars_[place.jar]->entry(place.entry);
  }
  void take(Place place, Walk& walk);
  void take_named(EntryHash name, Walk& walk);
  std::vector<Span> finish(Walk& walk);

  std::vector<std::shared_ptr<const JarAnalysis>> jars_;
  std::vector<Named> names_;  ///< Sorted by name, and then in search order.
  std::vector<std::vector<bool>> taken_;
  std::deque<Place> unfinished_;  ///< The frontiers of earlier walks, the latest first.
};

}  // namespace drover
