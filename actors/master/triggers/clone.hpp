// The master's bare clone of a repository, from which it reads subjects, paths and job files. It
// has the files' contents only if the server insists, and is a cache: deleting it loses nothing.
#pragma once

#include "actors/master/triggers/git.hpp"

namespace drover {

struct LoggedCommit : Change {
  std::string body;
};

class Clone {
 public:
  /// Makes the folder if it is missing, and anew if it is old. Refs that have gone pile up in it.
  Clone(const Git& git, fs::path folder, const Listing& listing);

  /// Each is a ref of the listing, or else a commit.
  void fetch(const std::set<std::string>& wanted) const;

  /// Those that `head` has and `base` lacks, newest first and no more than `limit`. Empty too if
  /// `head` is no commit.
  std::vector<LoggedCommit> log(const std::string& base, const std::string& head,
                                std::size_t limit) const;

  /// Those that differ in a range as `git diff` takes it. Unset if they are too many.
  ChangedPaths paths(const std::string& range) const;

  /// The tree of the two merged. Nothing if they conflict.
  std::optional<std::string> merge(const std::string& target, const std::string& head) const;

  /// Nothing if there is no such file. Of one that is past the limit, only a little more.
  std::optional<std::string> read(const std::string& tree, const std::string& path,
                                  std::size_t limit) const;

 private:
  std::string run(std::vector<std::string> arguments, std::size_t output_bytes,
                  std::string_view input = {}) const;

  const Git& git_;
  fs::path folder_;
};

}  // namespace drover
