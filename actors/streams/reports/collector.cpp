#include "actors/streams/reports/collector.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <system_error>

#include "actors/streams/artifacts/finder.hpp"
#include "actors/streams/reports/format.hpp"
#include "actors/streams/reports/junit.hpp"
#include "actors/streams/reports/report_writer.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using Stamp = TestCollector::Stamp;

/// They must fit in what the keeper may add to a log that is at its limit.
constexpr std::uint64_t report_remark_limit = 5;

struct TooManyCases {};

Stamp stamp_of(const FileStatus& status) {
  return {static_cast<std::int64_t>(status.st_ino), status.st_ctim.tv_sec, status.st_ctim.tv_nsec};
}

/// Nothing if the workspace is missing, or can't be entered.
std::optional<Finder> finder_in(const fs::path& workspace) {
  try {
    return Finder(workspace);
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

class Gathering {
 public:
  Gathering(const std::set<Stamp>& left_over, const Mask& mask, const PackerPort& port)
      : left_over_(left_over), mask_(mask), port_(port), writer_(port.write) {}

  void read_all(const Finder& finder, const std::vector<std::string>& globs) {
    try {
      for (const std::string& path : find(finder, globs)) {
        port_.breathe();
        read(finder, path);
      }
    } catch (const TooManyCases&) {
      passed_limit_ = fmt::format("the test reports have more than {} cases", test_case_limit);
    }
  }

  CollectedTests finish(const std::vector<std::string>& globs) {
    writer_.finish();
    const TestCounts& counts = writer_.counts();
    if (writer_.has_dropped_text()) {
      port_.say("The tests' messages and details are too long in all, so some are left out");
    }
    if (remarks_ > report_remark_limit) {
      port_.say(wording::count_of(remarks_ - report_remark_limit, "more remark") +
                " on test reports not shown");
    }
    port_.say(fmt::format("Collected {} from {}: {} failed, {} skipped",
                          wording::count_of(counts.total(), "test"),
                          wording::count_of(new_files_, "report"), counts.failed, counts.skipped));
    return {counts, fault(globs), new_files_ == 0};
  }

 private:
  std::set<std::string> find(const Finder& finder, const std::vector<std::string>& globs) {
    std::set<std::string> paths;
    const auto match = [&](const std::string& path) {
      if (paths.size() < test_report::file_limit) {
        paths.insert(path);
      } else if (!paths.contains(path)) {
        passed_limit_ = fmt::format("more than {} test reports match", test_report::file_limit);
      }
    };
    const auto pass_over = [&](const std::string& folder, const std::string& why) {
      remark(fmt::format("Didn't look for test reports in {}: {}", quote(folder), mask_(why)));
    };
    for (const std::string& glob : globs) {
      if (!finder.search(glob, {port_.breathe, match, pass_over}) && globs.size() > 1) {
        remark("No test report matches " + quote(glob));
      }
    }
    return paths;
  }

  void read(const Finder& finder, const std::string& path) {
    const auto file = result_of([&] { return finder.open(path); });
    if (file && left_over_.contains(stamp_of(file.value().status))) {
      ++old_files_;
      return;
    }
    ++new_files_;
    if (!file) {
      refuse(path, file.error().what());
      return;
    }
    try {
      read_junit([&] { return read_block(file.value().fd); }, mask_,
                 [&](TestCase test) { add(std::move(test)); });
    } catch (const xml::Fault& fault) {
      refuse(path, fault.what());
    }
  }

  std::string_view read_block(const Fd& fd) {
    port_.breathe();
    const auto count = ::read(fd.get(), block_.data(), block_.size());
    if (count < 0) {
      throw xml::Fault(std::generic_category().message(errno));
    }
    return {block_.data(), static_cast<std::size_t>(count)};
  }

  void add(TestCase test) {
    if (writer_.is_full()) {
      throw TooManyCases();
    }
    writer_.add(std::move(test));
  }

  void refuse(const std::string& path, std::string_view why) {
    const std::string clause =
        fmt::format("test report {} can't be read: {}", quote(path), mask_(why));
    remark("The " + clause);
    if (++unreadable_files_ == 1) {
      first_unreadable_ = "the " + clause;
    }
  }

  std::string fault(const std::vector<std::string>& globs) const {
    if (!passed_limit_.empty()) {
      return passed_limit_;
    }
    if (unreadable_files_ > 1) {
      return fmt::format("{}; nor can {} more", first_unreadable_, unreadable_files_ - 1);
    }
    if (new_files_ > 0 || globs.empty()) {
      return first_unreadable_;
    }
    std::string wanted = quote(globs.front());
    if (globs.size() > 1) {
      wanted += " or " + (globs.size() == 2 ? quote(globs[1])
                                            : wording::count_of(globs.size() - 1, "other glob"));
    }
    if (old_files_ == 0) {
      return "no test report matches " + wanted;
    }
    return old_files_ == 1
               ? fmt::format("the test report that matches {} was left by an earlier build", wanted)
               : fmt::format("the {} test reports that match {} were left by an earlier build",
                             old_files_, wanted);
  }

  std::string quote(std::string_view text) const { return wording::quote(mask_(text)); }

  void remark(const std::string& line) {
    if (++remarks_ <= report_remark_limit) {
      port_.say(line);
    }
  }

  const std::set<Stamp>& left_over_;
  const Mask& mask_;
  const PackerPort& port_;
  ReportWriter writer_;
  std::string block_ = std::string(test_report::block_size, '\0');
  std::uint64_t old_files_ = 0;
  std::uint64_t new_files_ = 0;
  std::uint64_t unreadable_files_ = 0;  ///< Among the new ones.
  std::string first_unreadable_;
  std::string passed_limit_;
  std::uint64_t remarks_ = 0;
};

}  // namespace

TestCollector::TestCollector(const fs::path& workspace, std::vector<std::string> globs,
                             const PackerPort& port)
    : workspace_(workspace), globs_(std::move(globs)) {
  const auto finder = finder_in(workspace_);
  if (!finder) {
    return;
  }
  const auto note = [&](const std::string& path) {
    const auto file = result_of([&] { return finder->open(path); });
    if (file && left_over_.size() < test_report::file_limit) {
      left_over_.insert(stamp_of(file.value().status));
    }
  };
  for (const std::string& glob : globs_) {
    finder->search(glob, {port.breathe, note, [](const auto&, const auto&) {}});
  }
}

CollectedTests TestCollector::collect(const Mask& mask, const PackerPort& port) {
  Gathering collection(left_over_, mask, port);
  if (const auto finder = finder_in(workspace_)) {
    collection.read_all(*finder, globs_);
  }
  return collection.finish(globs_);
}

}  // namespace drover
