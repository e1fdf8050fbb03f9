// One of a job's globs, matched a name at a time as a walk goes down. It is the set of places that
// the pattern may have reached, so no number of `**` makes a walk visit a folder twice.
#pragma once

#include <memory>
#include <set>
#include <string>
#include <vector>

namespace drover {

class Glob {
 public:
  explicit Glob(std::string_view pattern);

  /// What is left of the glob at an entry of the current folder. `**` passes by an entry that must
  /// be named, such as a link or .git.
  Glob after(const std::string& name, bool must_be_named = false) const;
  /// For a whole path, with no folder to walk.
  bool matches(const std::string& path) const;
  bool matches_file() const { return places_.contains(segments_->size()); }
  bool goes_deeper() const { return !places_.empty() && *places_.begin() < segments_->size(); }

 private:
  void reach(std::size_t place);

  std::shared_ptr<const std::vector<std::string>> segments_;
  std::set<std::size_t> places_;
};

}  // namespace drover
