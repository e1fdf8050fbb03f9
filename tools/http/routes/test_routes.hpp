// A build's test results over HTTP.
#pragma once

#include <deque>

#include "actors/master/farm.hpp"
#include "actors/streams/reports/report.hpp"
#include "tools/http/router.hpp"

namespace drover::http {

/// The cases of some attempts, one report after another. Reading blocks.
class TestCursor {
 public:
  TestCursor(const Farm& farm, const BuildRecord& build,
             const std::vector<const AttemptRecord*>& attempts,
             TestReport::Only only = TestReport::Only::all);

  std::optional<TestCase> next();
  /// That of the last case.
  const std::string& stage() const { return stage_; }

 private:
  const Farm* farm_;
  BuildKey build_;
  std::deque<AttemptName> reports_;
  TestReport::Only only_;
  std::optional<TestReport> current_;
  std::string stage_;
};

/// The routes refer to the farm, which must outlive them.
std::vector<Route> test_routes(const Farm& farm);

}  // namespace drover::http
