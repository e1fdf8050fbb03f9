#include "actors/streams/reports/history.hpp"

#include <algorithm>

#include "actors/streams/reports/cursors.hpp"

namespace drover::test_report {
namespace {

template <class Visit>
void for_each_failure(const fs::path& file, Visit visit) {
  try {
    for (auto failures = open_failures_beside(file); failures && !failures->is_at_end();) {
      visit(take_failure(*failures));
    }
  } catch (const Error&) {
    return;  // One damaged file must not spoil the builds around it.
  }
}

template <class Visit>
void for_each_head(const fs::path& file, Visit visit) {
  try {
    if (!open_failures_beside(file)) {
      return;
    }
    for (auto cases = open_cases(file); cases && !cases->is_at_end();) {
      const Head head = take_head(*cases);
      cases->go_to(cases->offset() + head.texts_size());
      visit(head);
    }
  } catch (const Error&) {
    return;  // As above.
  }
}

}  // namespace

FailedTests::FailedTests(const fs::path& file) {
  for_each_failure(
      file, [&](const Failure& failure) { tests_.emplace_back(failure.key, failure.since); });
  std::ranges::sort(tests_);
}

std::optional<std::uint64_t> FailedTests::since(TestKey key) const {
  const auto found = std::ranges::lower_bound(tests_, std::pair(key, std::uint64_t{0}));
  return found != tests_.end() && found->first == key ? std::optional(found->second) : std::nullopt;
}

std::vector<TestKey> failed_in_any(const std::vector<fs::path>& files) {
  std::vector<TestKey> keys;
  for (const fs::path& file : files) {
    const std::ptrdiff_t known = std::ssize(keys);
    for_each_failure(file, [&](const Failure& failure) {
      if (keys.size() < test_case_limit &&
          !std::binary_search(keys.begin(), keys.begin() + known, failure.key)) {
        keys.push_back(failure.key);
      }
    });
    std::sort(keys.begin() + known, keys.end());
    std::inplace_merge(keys.begin(), keys.begin() + known, keys.end());
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  }
  return keys;
}

std::vector<TestKey> passed_in_any(const std::vector<fs::path>& files, std::vector<TestKey> keys) {
  std::vector<bool> has_passed(keys.size());
  for (const fs::path& file : files) {
    if (std::find(has_passed.begin(), has_passed.end(), false) == has_passed.end()) {
      break;
    }
    for_each_head(file, [&](const Head& head) {
      if (head.result == TestResult::passed) {
        const auto found = std::ranges::lower_bound(keys, head.key);
        if (found != keys.end() && *found == head.key) {
          has_passed[static_cast<std::size_t>(found - keys.begin())] = true;
        }
      }
    });
  }
  std::size_t kept = 0;
  for (std::size_t index = 0; index < keys.size(); ++index) {
    if (has_passed[index]) {
      keys[kept++] = keys[index];
    }
  }
  keys.resize(kept);
  return keys;
}

}  // namespace drover::test_report
