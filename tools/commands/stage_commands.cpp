// The commands that steer a pipeline, and `drover tests`.
#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/platform/diagnostics.hpp"
#include "tools/cli/cells.hpp"
#include "tools/commands/build_summary.hpp"
#include "tools/commands/commands.hpp"
#include "tools/commands/operands.hpp"

namespace drover::cli {

namespace {

constexpr std::uint64_t rows_limit = 1000;

int answer(const Arguments& arguments, const std::string& verb) {
  Remote(arguments).tell("POST", build_path_in(arguments) + "/" + verb,
                         http::json_text({{"stage", arguments.find("STAGE").value_or("")}}));
  return 0;
}

std::string note_on(const Json& test) {
  const std::string message = cell(test.at("message"));
  return (test.at("flaky") == true ? "(flaky) " : "") + message.substr(0, message.find('\n'));
}

}  // namespace

int approve_stage(const Arguments& arguments) { return answer(arguments, "approve"); }

int reject_stage(const Arguments& arguments) { return answer(arguments, "reject"); }

int retry_build(const Arguments& arguments) {
  if (arguments.has("--all") && arguments.has("--stage")) {
    throw UsageError("give --stage or --all, not both");
  }
  Json body{{"all", arguments.has("--all")}};
  if (const auto stage = arguments.find("--stage")) {
    body["stage"] = *stage;
  }
  const BuildName build =
      name_in(Remote(arguments).post(build_path_in(arguments) + "/retry", body));
  print(fmt::format("{} {}\n", build.job, build.number));
  return 0;
}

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
               note_on(test)});
  }
  print(cases.empty() ? "" : table.text() + "\n");
  print(fmt::format("{} test{}: {} passed, {} failed, {} skipped\n", cell(tests.at("total")),
                    tests.at("total") == 1 ? "" : "s", cell(tests.at("passed")),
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
