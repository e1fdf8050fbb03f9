// A workspace with test reports, and the way from there to the master's files.
#pragma once

#include <doctest/doctest.h>

#include "actors/streams/reports/case_text.hpp"
#include "actors/streams/reports/collector.hpp"
#include "actors/streams/reports/report.hpp"
#include "tests/support/paths.hpp"
#include "tests/support/refusal.hpp"

namespace drover::test {

using Cases = std::vector<TestCase>;

inline Cases read_all(TestReport report) {
  Cases cases;
  while (auto test = report.next()) {
    cases.push_back(std::move(*test));
  }
  return cases;
}

inline std::string in_suite(const std::string& cases) {
  return "<testsuite name='cart'>" + cases + "</testsuite>";
}

struct Reported {
  void start(std::vector<std::string> globs = {"**/*.xml"}) {
    collector.emplace(workspace.path(), std::move(globs), port);
  }

  CollectedTests collect() {
    written.clear();
    said.clear();
    return collector->collect(mask, port);
  }

  /// The cases of one file as the master reads them. Sets `fault`.
  Cases cases_of(std::string_view xml) {
    fs::remove(workspace / "a.xml");
    start();
    workspace.write("a.xml", xml);
    const CollectedTests collected = collect();
    fault = collected.fault;
    if (written.empty()) {
      CHECK(collected.counts == TestCounts{});
      return {};
    }
    const fs::path file = master.write("1.tests", written);
    CHECK(verify_report(file, 1, std::nullopt) == collected.counts);
    return read_all(TestReport(file, {}));
  }

  /// The only case of a suite that holds `xml`.
  TestCase case_of(const std::string& xml) {
    const Cases cases = cases_of(in_suite(xml));
    CHECK(fault == "");
    REQUIRE(cases.size() == 1);
    return cases.front();
  }

  Scratch workspace;
  Scratch master;
  Mask mask = [](std::string_view text) { return std::string(text); };
  PackerPort port{.write = [this](std::string_view bytes) { written += bytes; },
                  .breathe = [] {},
                  .say = [this](const std::string& line) { said += line + "\n"; }};
  std::optional<TestCollector> collector;
  std::string written;
  std::string said;
  std::string fault;
};

}  // namespace drover::test
