// What builds print and write, on its way to the master and to a terminal.
#include "actors/agent/keeper/stage_outputs.hpp"
#include "actors/platform/diagnostics.hpp"
#include "actors/platform/xml.hpp"
#include "actors/streams/logs/masker.hpp"
#include "actors/streams/reports/junit.hpp"
#include "actors/streams/reports/report.hpp"
#include "actors/streams/reports/report_writer.hpp"
#include "config/wording.hpp"
#include "tests/fuzz/target.hpp"
#include "tools/cli/shown_lines.hpp"
#include "tools/commands/builds/stamped_lines.hpp"
#include "tools/http/routes/log_search.hpp"
#include "tools/top/line.hpp"

namespace drover::fuzz {
namespace {

constexpr auto junit_seed = R"(<testsuites><testsuite name="s"><testcase classname="c" name="a"
  time="1,234.5"><failure message="m">trace</failure><system-out>o</system-out></testcase>
  <testcase name="b" status="disabled"><skipped/></testcase><testcase name="c">
  <flakyFailure/><error/></testcase></testsuite></testsuites>)";

/// The cases before a fault count.
std::string report_from(std::string_view junit) {
  std::string report;
  ReportWriter writer([&](std::string_view bytes) { report += bytes; });
  try {
    read_junit([&] { return std::exchange(junit, {}); },
               [](std::string_view text) { return std::string(text); },
               [&](TestCase test) { writer.add(std::move(test)); });
  } catch (const xml::Fault& fault) {
    require(*fault.what() != '\0', "a fault gives its reason");
  }
  writer.finish();
  return report;
}

void feed_report(std::string_view input) {
  const fs::path file = file_with(input, "1.report");
  std::uint64_t unread = verify_report(file, 1, std::nullopt).total();
  for (TestReport report(file, {file}); report.next();) {
    --unread;
  }
  require(unread == 0, "a report gives the cases that it counts");
}

void feed_junit(std::string_view input) {
  if (const std::string report = report_from(input); !report.empty()) {
    require(static_cast<bool>(result_of([&] { feed_report(report); })),
            "the master takes what an agent has made of a file");
  }
}

/// The input is a secret, a cut, and what a step prints around it.
void feed_masker(std::string_view input) {
  const auto [secret, other] = halves(input);
  const std::string output = other + secret + other;
  Masker masker({{"SECRET", secret}});
  const std::string whole = masker.pass_whole(output);
  std::string pieces;
  for (const char& byte : output) {
    pieces += masker.pass({&byte, 1});
  }
  require((pieces += masker.flush()) == whole, "it doesn't matter where output is cut");
  require(wording::trim(secret).empty() || secret.find('*') != secret.npos ||
              whole.find(secret) == whole.npos,
          "no secret is shown");
}

/// The input is a pattern, a cut, and a log.
void feed_log_text(std::string_view input) {
  const auto [pattern, log] = halves(input);
  require(printable(input).find('\x1b') == std::string::npos, "a terminal gets no order");
  require(wording::is_printable(wording::escape(input)), "escaped text can be shown");
  require(top::Line(input).fitted(20).width() == 20, "a line fits its width");
  cli::ShownLines().append(input);
  cli::StampedLines stamped;
  for (const std::string& response : {pattern, log}) {
    stamped.begin_response();
    require(stamped.take(response).log_bytes <= response.size(), "no byte counts twice");
  }
  Assignment assignment;
  assignment.outputs = {"A"};
  if_accepted([&] { read_outputs(file_with(input), assignment, [](const std::string&) {}); });
  http::LogSearch({pattern}, ByteOffset{}, 10).add(log, true);
}

}  // namespace

std::vector<Target> output_targets() {
  return {
      {"junit", feed_junit, {junit_seed}},
      {"report", feed_report, {report_from(junit_seed)}},
      {"masker", feed_masker, {"a secret\nin two long lines/+<cut>a sec"}},
      {"log-text",
       feed_log_text,
       {"^A=(.*)$<cut>A=b\r\n[00:00:01.000] \x1b[31mré\td\x1b]8;;x\a\x1b(B\r50%\n"}},
  };
}

}  // namespace drover::fuzz
