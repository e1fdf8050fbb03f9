#include "messages/revision.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <charconv>

namespace drover {
namespace {

constexpr std::array<std::string_view, 2> pull_request_prefixes{"refs/pull/",
                                                                "refs/merge-requests/"};

std::string after(std::string_view prefix, std::string_view ref) {
  return std::string(ref.starts_with(prefix) ? ref.substr(prefix.size()) : "");
}

}  // namespace

bool matches_any(const RefGlobs& globs, const std::string& name) {
  return !name.empty() && std::ranges::any_of(globs, [&](const std::string& glob) {
    return glob == name || ::fnmatch(glob.c_str(), name.c_str(), 0) == 0;
  });
}

std::string branch_in(std::string_view ref) { return after(branch_prefix, ref); }
std::string tag_in(std::string_view ref) { return after(tag_prefix, ref); }

std::uint64_t pull_request_in(std::string_view ref) {
  for (const std::string_view prefix : pull_request_prefixes) {
    const std::string rest = after(prefix, ref);
    std::uint64_t number = 0;
    std::from_chars(rest.data(), rest.data() + rest.size(), number);
    if (rest == std::to_string(number) + "/head") {
      return number;
    }
  }
  return 0;
}

std::string short_name_of(const std::string& ref) {
  if (const std::uint64_t number = pull_request_in(ref)) {
    return "PR-" + std::to_string(number);
  }
  const std::string name = branch_in(ref) + tag_in(ref);
  return name.empty() ? ref : name;
}

std::vector<std::string> refs_named(const std::string& name) {
  std::vector<std::string> refs{name};
  // Anyone who can push could name a branch after a pull request, so that comes later.
  for (const std::string_view prefix : pull_request_prefixes) {
    if (name.starts_with("PR-")) {
      refs.push_back(std::string(prefix) + after("PR-", name) + "/head");
    }
  }
  refs.push_back(std::string(branch_prefix) + name);
  refs.push_back(std::string(tag_prefix) + name);
  return refs;
}

Variables Revision::variables() const {
  const std::string branch = branch_in(ref);
  Variables all{{"GIT_COMMIT", commit},
                {"GIT_BRANCH", branch.empty() ? ref : "origin/" + branch},
                {"BRANCH_NAME", short_name_of(ref)}};
  if (ref.starts_with(tag_prefix)) {
    all["TAG_NAME"] = tag_in(ref);
  }
  if (pull_request) {
    all.insert({{"CHANGE_ID", std::to_string(pull_request_in(ref))},
                {"CHANGE_BRANCH", pull_request->branch},
                {"CHANGE_TARGET", pull_request->target}});
  }
  return all;
}

bool trusts(const Source& source, const std::string& ref) {
  // A glob that the job gives for one kind of ref alone trusts none of the other kind.
  const auto trusted_of = [&](const RefGlobs& own, const RefGlobs& other) {
    RefGlobs globs = source.trusted;
    std::erase_if(globs, [&](const std::string& glob) {
      return glob != "*" && std::ranges::count(own, glob) == 0 &&
             std::ranges::count(other, glob) > 0;
    });
    return globs;
  };
  return matches_any(trusted_of(source.branches, source.tags), branch_in(ref)) ||
         matches_any(trusted_of(source.tags, source.branches), tag_in(ref));
}

}  // namespace drover
