// Which files count as test reports, and what may go into the report.
#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "actors/streams/reports/report_writer.hpp"
#include "tests/streams/reported.hpp"
#include "tests/support/eventually.hpp"

namespace drover::test {
namespace {

const std::string one_case = in_suite("<testcase name='adds'/>");

Mask mask_of(const std::string& secret) {
  return [secret](std::string_view raw) {
    std::string text(raw);
    for (std::size_t at = 0; (at = text.find(secret, at)) != std::string::npos;) {
      text.replace(at, secret.size(), "****");
    }
    return text;
  };
}

TEST_CASE_FIXTURE(Reported, "no test report at all is a fault, even without a workspace") {
  collector.emplace(workspace / "missing", std::vector<std::string>{"reports/*.xml"}, port);
  CHECK(collect().fault == "no test report matches \"reports/*.xml\"");
  CHECK(written == "");
  workspace.write("missing/reports/a.xml", one_case);
  CHECK(collect().fault == "");
}

TEST_CASE_FIXTURE(Reported, "a test report of an earlier build counts only once it is rewritten") {
  workspace.write("a.xml", one_case);
  workspace.write("b.xml", one_case);
  start({"*.xml"});
  CHECK(collect().fault == "the 2 test reports that match \"*.xml\" were left by an earlier build");
  CHECK(eventually([&] {  // The clock of files ticks coarsely.
    File(workspace / "a.xml", O_WRONLY).write(one_case);
    return collect().fault.empty();
  }));
  CHECK(said == "Collected 1 test from 1 report: 0 failed, 0 skipped\n");
}

TEST_CASE_FIXTURE(Reported, "a file that two globs match counts once") {
  start({"*.xml", "a.*", "none"});
  workspace.write("a.xml", one_case);
  const CollectedTests collected = collect();
  CHECK(collected.counts.total() == 1);
  CHECK(collected.fault == "");
  CHECK(said == Mentions{"No test report matches \"none\""});
}

TEST_CASE_FIXTURE(Reported, "files that can't be read hide no others, and fill no log") {
  start();
  fs::create_symlink(master.write("outside.xml", one_case), workspace / "a.xml");
  REQUIRE(::mkfifo((workspace / "b.xml").c_str(), 0600) == 0);
  for (int index = 0; index < 30; ++index) {
    workspace.write(fmt::format("c{}.xml", index), "text");
  }
  workspace.write("d.xml", one_case);
  const CollectedTests collected = collect();
  CHECK(collected.counts.total() == 1);
  CHECK(collected.fault ==
        "the test report \"a.xml\" can't be read: it is a link that leads out of the workspace; "
        "nor can 31 more");
  CHECK(std::ranges::count(said, '\n') == 7);
}

TEST_CASE_FIXTURE(Reported, "what the port throws ends the collecting of tests") {
  port.write = [](std::string_view) { throw Error(Error::Kind::unavailable, "disk full"); };
  start();
  std::string cases;
  while (cases.size() < test_report::block_size) {
    cases += "<testcase/>";
  }
  workspace.write("a.xml", in_suite(cases));
  CHECK(refusal([&] { collect(); }) == "disk full");
  port.breathe = [] { throw Error(Error::Kind::unavailable, "aborted"); };
  CHECK(refusal([&] { collect(); }) == "aborted");
}

TEST_CASE_FIXTURE(Reported, "secrets are masked in every text of a case") {
  mask = mask_of("hunter2");
  const Cases cases = cases_of(
      "<testsuite name='hunter2'><testcase classname='hunter2' name='hunter&#50;'>"
      "<failure message='hunter2'>hun<![CDATA[ter2]]></failure></testcase>"
      "<error>hunter2</error><error type='hunter2'/></testsuite>");
  CHECK(cases.size() == 3);
  CHECK(!has(written, "hun"));
}

TEST_CASE_FIXTURE(Reported, "no cut leaves a part of a secret") {
  const std::string secret = "S" + std::string(CaseText::longest_secret - 1, 's');
  mask = mask_of(secret);
  for (const std::string& text :
       {std::string(test_report::details_limit - 9, 'x') + secret + "x",
        std::string(test_report::details_limit - 9, 'x') + secret, secret + secret}) {
    const TestCase test =
        case_of(fmt::format("<testcase name='{0}'><failure>{0}</failure></testcase>", text));
    CHECK(!has(test.name + test.message + test.details, "S"));
  }
}

TEST_CASE_FIXTURE(Reported, "a mask that splits a character leaves valid text") {
  mask = mask_of("\xa9");
  CHECK(case_of("<testcase name='é'/>").name == "\\xc3****");
}

TEST_CASE_FIXTURE(Reported, "cases beyond the limit are a fault") {
  port.write = [](std::string_view) {};
  start();
  std::string cases;
  for (std::uint64_t count = 0; count <= test_case_limit; ++count) {
    cases += "<testcase/>";
  }
  workspace.write("a.xml", in_suite(cases));
  const CollectedTests collected = collect();
  CHECK(collected.counts.total() == test_case_limit);
  CHECK(collected.fault == "the test reports have more than 1000000 cases");
}

TEST_CASE("a report that runs out of room drops texts and keeps cases") {
  std::uint64_t size = 0;
  ReportWriter writer([&](std::string_view bytes) { size += bytes.size(); });
  const TestCase test{.message = std::string(test_report::message_limit, 'm'),
                      .details = std::string(test_report::details_limit, 'd')};
  constexpr std::uint64_t count = 20'000;
  for (std::uint64_t index = 0; index < count; ++index) {
    writer.add(test);
  }
  writer.finish();
  CHECK(writer.has_dropped_text());
  CHECK(size == test_report::format.size() + count * test_report::head_size +
                    test_report::messages_room + test_report::details_room);
}

}  // namespace
}  // namespace drover::test
