#include "actors/master/triggers/clone.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <boost/filesystem/operations.hpp>
#include <sstream>

#include "actors/platform/hash.hpp"
#include "config/wording.hpp"
#include "messages/result.hpp"

namespace drover {
namespace {

/// Any command may have to fetch, and the first fetch brings the whole history.
constexpr std::chrono::minutes patience{30};
constexpr std::chrono::seconds longest_life = std::chrono::days(30);
constexpr std::size_t log_bytes = 4 * mebibyte;
constexpr std::size_t paths_bytes = 256 * kibibyte;
constexpr std::size_t line_bytes = 300;
constexpr std::size_t sha256_digits = 64;

std::vector<std::string> records_in(const std::string& text) {
  std::vector<std::string> records;
  boost::split(records, text, [](char letter) { return letter == '\0'; });
  std::erase(records, "");
  return records;
}

std::string next_line(std::istream& record) {
  std::string line;
  std::getline(record, line);
  return wording::excerpt(line, line_bytes);
}

}  // namespace

Clone::Clone(const Git& git, fs::path folder, const Listing& listing)
    : git_(git), folder_(std::move(folder)) {
  const fs::path mark = folder_ / "made";
  if (fs::exists(mark) && std::time(nullptr) - fs::last_write_time(mark) < longest_life.count()) {
    return;
  }
  remove_tree(folder_);
  fs::create_directories(folder_);
  const bool has_long_ids =
      !listing.heads.empty() && listing.heads.begin()->second.size() == sha256_digits;
  run({"init", "--quiet", "--bare",
       "--template=", has_long_ids ? "--object-format=sha256" : "--object-format=sha1"},
      kibibyte);
  run({"config", "remote.origin.url", git.url()}, kibibyte);
  replace_file(mark, "");
}

void Clone::fetch(const std::set<std::string>& wanted) const {
  std::string refspecs;
  for (const std::string& name : wanted) {
    // By a hash, since a branch "a" that has gone would be in the way of a new "a/b".
    refspecs += fmt::format("+{}:refs/seen/{}\n", name, Digest{sha256(name)}.hex());
  }
  run({"fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--no-write-fetch-head",
       "--update-shallow", "--filter=blob:none", "--stdin", "origin"},
      kibibyte, refspecs);
}

std::vector<LoggedCommit> Clone::log(const std::string& base, const std::string& head,
                                     std::size_t limit) const {
  std::vector<LoggedCommit> commits;
  for (const std::string& text : records_in(run(
           {"log", "-z", "--encoding=UTF-8", "--no-show-signature", "--format=%H%n%an%n%ae%n%s%n%B",
            fmt::format("--max-count={}", limit), base.empty() ? head : base + ".." + head, "--"},
           log_bytes))) {
    std::istringstream record(text);
    LoggedCommit& commit = commits.emplace_back(
        LoggedCommit{{next_line(record), next_line(record), next_line(record), next_line(record)}});
    std::getline(record, commit.body, '\0');
  }
  return commits;
}

ChangedPaths Clone::paths(const std::string& range) const {
  const std::string text =
      run({"diff", "--name-only", "--no-renames", "-z", range, "--"}, paths_bytes);
  return text.size() < paths_bytes ? ChangedPaths(records_in(text)) : std::nullopt;
}

std::optional<std::string> Clone::merge(const std::string& target, const std::string& head) const {
  const auto tree = result_of([&] {
    return run({"merge-tree", "--write-tree", target, head}, mebibyte);
  });
  return tree ? std::optional(tree.value().substr(0, head.size())) : std::nullopt;
}

std::optional<std::string> Clone::read(const std::string& tree, const std::string& path,
                                       std::size_t limit) const {
  const std::string text = run({"cat-file", "--batch=%(objecttype)", "--follow-symlinks"},
                               limit + kibibyte, tree + ":" + path + "\n");
  constexpr std::string_view head = "blob\n";
  return text.starts_with(head)
             ? std::optional(text.substr(head.size(), text.size() - head.size() - 1))
             : std::nullopt;
}

std::string Clone::run(std::vector<std::string> arguments, std::size_t output_bytes,
                       std::string_view input) const {
  arguments.insert(arguments.begin(), "--git-dir=" + folder_.string());
  return git_.run(arguments, {output_bytes, patience}, input);
}

}  // namespace drover
