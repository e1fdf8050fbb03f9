// `drover tests`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "config/wording.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/builds/build_summary.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {
namespace {

constexpr std::uint64_t rows_limit = 1000;

std::string note_on_test(const Json& test) {
  const std::string message = cell(test.at("message"));
  return (test.at("flaky") == true ? "(flaky) " : "") + message.substr(0, message.find('\n'));
}

}  // namespace

int list_tests(const Arguments& arguments) {
  std::string path =
      fmt::format("{}/tests?failed={:d}&flaky={:d}{}", build_path_in(arguments),
                  arguments.has("--failed"), arguments.has("--flaky"), stage_query_in(arguments));
  if (const auto slowest = arguments.number("--slowest", 1, rows_limit)) {
    path += fmt::format("&slowest={}", *slowest);
  }
  Remote master(arguments);
  if (arguments.has("--json")) {
    master.download(path, print);  // A million cases are no thing to hold.
    return 0;
  }
  const Json tests = master.get(fmt::format("{}&limit={}", path, rows_limit + 1));
  const Json& cases = tests.at("cases");
  Table table({"STAGE", "TEST", "RESULT", "TOOK", "SINCE", "MESSAGE"});
  for (std::size_t index = 0; index < std::min(cases.size(), rows_limit); ++index) {
    const Json& test = cases[index];
    table.add({cell(test.at("stage")), name_of_test(test), cell(test.at("result")),
               duration_cell(test.at("duration_ms")), cell(test.at("failing_since")),
               note_on_test(test)});
  }
  print(cases.empty() ? "" : table.text() + "\n");
  print(fmt::format("{}: {} passed, {} failed, {} skipped\n",
                    wording::count_of(tests.at("total"), "test"), cell(tests.at("passed")),
                    cell(tests.at("failed")), cell(tests.at("skipped"))));
  if (tests.at("total") == 0) {
    const Json why = master.get(build_path_in(arguments)).at("why");
    say(why.is_null() ? R"(a job names its reports with the key "tests")"
                      : "the build says: " + cell(why));
  }
  if (cases.size() > rows_limit) {
    say(fmt::format(
        "these are the first {}; --json gives all, and --failed, --flaky or --slowest fewer",
        rows_limit));
  }
  return 0;
}

}  // namespace drover::cli
