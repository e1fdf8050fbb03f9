#include "tools/http/routes/test_routes.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "tools/http/json.hpp"
#include "tools/http/routes/binding.hpp"
#include "tools/http/routes/build_routes.hpp"
#include "tools/http/routes/stage_choice.hpp"

namespace drover::http {

namespace {

constexpr std::uint64_t slowest_limit = 1000;
constexpr std::size_t piece_bytes = 256 * kibibyte;
/// A piece may be empty, so that a long search for few cases doesn't hold a thread.
constexpr std::size_t cases_per_piece = 50'000;

std::string describe(const std::string& stage, const TestCase& test) {
  return json_text({{"stage", stage},
                    {"suite", test.suite},
                    {"class", test.class_name},
                    {"name", test.name},
                    {"result", name_of(test.result)},
                    {"message", or_null(test.message)},
                    {"details", or_null(test.details)},
                    {"duration_ms", test.duration.count()},
                    {"failing_since", test.failing_since ? Json(*test.failing_since) : Json()},
                    {"flaky", test.is_flaky}});
}

struct Selection {
  bool only_flaky = false;
  std::uint64_t slowest = 0;
  std::uint64_t limit = UINT64_MAX;
};

/// A JSON object, of which only a piece is ever in memory.
class CaseStream final : public Stream {
 public:
  CaseStream(TestCursor cursor, const TestCounts& counts, const Selection& selection)
      : cursor_(std::move(cursor)), selection_(selection), text_(json_text(json_of(counts))) {
    text_.pop_back();
    text_ += R"(,"cases":[)";
  }

  void next(Deliver deliver) override {
    deliver(result_of([&] {
      const bool is_last = read_some();
      if (is_last) {
        std::ranges::for_each(slowest_, [this](const auto& entry) { add(entry.second); });
        text_ += "]}\n";
      }
      return Piece{std::exchange(text_, {}), is_last};
    }));
  }

 private:
  /// True at the end.
  bool read_some() {
    for (std::size_t count = 0; count < cases_per_piece && text_.size() < piece_bytes; ++count) {
      const auto test = sent_ < selection_.limit ? cursor_.next() : std::nullopt;
      if (!test) {
        return true;
      }
      if (selection_.only_flaky && !test->is_flaky) {
        continue;
      }
      if (selection_.slowest == 0) {
        add(describe(cursor_.stage(), *test));
      } else if (slowest_.size() < selection_.slowest ||
                 test->duration > slowest_.rbegin()->first) {
        slowest_.emplace(test->duration, describe(cursor_.stage(), *test));
        if (slowest_.size() > selection_.slowest) {
          slowest_.erase(std::prev(slowest_.end()));
        }
      }
    }
    return false;
  }

  void add(const std::string& test) { text_ += (sent_++ == 0 ? "" : ",") + test; }

  TestCursor cursor_;
  Selection selection_;
  std::string text_;
  std::uint64_t sent_ = 0;
  std::multimap<Duration, std::string, std::greater<>> slowest_;
};

Selection selection_in(const Request& request) {
  Selection selection{.only_flaky = switch_in(request, "flaky")};
  if (const auto slowest = lookup(request.query, "slowest")) {
    selection.slowest = parse_number("slowest", *slowest);
    if (selection.slowest == 0 || selection.slowest > slowest_limit) {
      throw Error(Error::Kind::invalid, fmt::format("slowest must be from 1 to {}", slowest_limit));
    }
  }
  if (const auto limit = lookup(request.query, "limit")) {
    selection.limit = parse_number("limit", *limit);
  }
  selection.slowest = std::min(selection.slowest, selection.limit);
  return selection;
}

Response list_tests(const Farm& farm, const Request& request) {
  const BuildRecord build = build_in(farm, request);
  const auto attempts = finished_attempts_in(farm, request, build);
  const auto only = switch_in(request, "failed") ? TestReport::Only::failed : TestReport::Only::all;
  return {.headers = {{"Content-Type", "application/json"}},
          .stream = std::make_shared<CaseStream>(TestCursor(farm, build, attempts, only),
                                                 tests_of(attempts), selection_in(request))};
}

}  // namespace

TestCursor::TestCursor(const Farm& farm, const BuildRecord& build,
                       const std::vector<const AttemptRecord*>& attempts, TestReport::Only only)
    : farm_(&farm), build_(build.key()), only_(only) {
  for (const AttemptRecord* attempt : attempts) {
    if ((only == TestReport::Only::all ? attempt->tests.total() : attempt->tests.failed) > 0) {
      reports_.push_back(attempt->name_in(build.name));
    }
  }
}

std::optional<TestCase> TestCursor::next() {
  auto test = current_ ? current_->next() : std::nullopt;
  for (; !test && !reports_.empty(); reports_.pop_front()) {
    const AttemptName& name = reports_.front();
    current_.emplace(farm_->file_of(name, StreamKind::report), farm_->peer_reports(build_.id, name),
                     only_);
    stage_ = shown_stage_name(name.stage);
    test = current_->next();
  }
  return test;
}

std::vector<Route> test_routes(const Farm& farm) {
  const Binding to(farm);
  return {{"GET", "/api/v1/jobs/{job}/builds/{number}/tests", Role::viewer, Threads::slow_read,
           to(list_tests)}};
}

}  // namespace drover::http
