#include "tools/commands/builds/build_summary.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "actors/platform/diagnostics.hpp"
#include "config/wording.hpp"
#include "tools/cli/cells.hpp"

namespace drover::cli {

namespace {

constexpr std::size_t shown_failures = 10;
constexpr std::size_t shown_message_bytes = 300;
constexpr std::size_t shown_output_bytes = 60;

std::string first_line_of(const std::string& message, std::size_t most) {
  const std::string line = message.substr(0, message.find('\n'));
  return line.size() > most ? std::string(wording::cut_text(line, most)) + "..." : line;
}

std::string note_on_stage(const Json& stage) {
  std::vector<std::string> notes{cell(stage.at("why"))};
  if (!stage.at("reused_from").is_null()) {
    notes.push_back("taken from build " + cell(stage.at("reused_from")));
  } else if (stage.at("attempt") > 1) {
    notes.push_back("attempt " + cell(stage.at("attempt")));
  }
  if (const Json& approval = stage.at("approval");
      !approval.is_null() && approval.at("approved") == true) {
    notes.push_back("approved by " + cell(approval.at("by")));
  }
  if (stage.at("allow_failure") == true && stage.at("result") == "failure") {
    notes.emplace_back("its failure is allowed");
  }
  notes.push_back(first_line_of(variables_cell(stage.at("outputs")), shown_output_bytes));
  std::erase(notes, "");
  return first_line_of(fmt::format("{}", fmt::join(notes, "; ")), shown_message_bytes);
}

std::string critical_path_of(const Json& stages) {
  std::multimap<Json, std::string> by_start;
  for (const Json& stage : stages) {
    if (stage.at("critical") == true) {
      by_start.emplace(stage.at("started_at").is_null() ? Json("later") : stage.at("started_at"),
                       cell(stage.at("name")));
    }
  }
  std::string path;
  for (const auto& [start, name] : by_start) {
    path += (path.empty() ? "\ncritical path: " : " > ") + printable(name);
  }
  return path.empty() ? "" : path + "\n";
}

}  // namespace

std::string name_of_test(const Json& test) {
  const std::string group = cell(test.at(test.value("class", "").empty() ? "suite" : "class"));
  const std::string name = cell(test.at("name"));
  return group.empty() || group == name ? name : group + "." + name;
}

std::string describe_failed_tests(Remote& master, const Json& build) {
  const Json counts = build.value("tests", Json());
  if (counts.is_null() || counts.at("failed") == 0) {
    return "";
  }
  const BuildName name = name_in(build);
  const auto read = result_of([&] {
    return master.get(fmt::format("{}/tests?failed=1&limit={}", path_of(name), shown_failures));
  });
  const Json cases =
      read ? read.value().at("cases") : Json::array();  // The counts are worth showing alone.
  std::string text =
      fmt::format("{} of {} tests failed:\n", cell(counts.at("failed")), cell(counts.at("total")));
  for (const Json& test : cases) {
    const Json& since = test.at("failing_since");
    text += printable(fmt::format(
                "  {}{}{}{}", name_of_test(test),
                build.at("pipeline") == true ? ", in " + cell(test.at("stage")) : "",
                test.at("flaky") == true ? ", flaky" : "",
                since.is_null() || since == name.number ? "" : ", since build " + cell(since))) +
            "\n";
    if (!test.at("message").is_null()) {
      text +=
          "    " + printable(first_line_of(cell(test.at("message")), shown_message_bytes)) + "\n";
    }
  }
  if (counts.at("failed") > cases.size()) {
    text += fmt::format("  `drover tests {} {} --failed` lists them all\n", name.job, name.number);
  }
  return text;
}

std::string describe_stages(const Json& build) {
  if (!build.value("pipeline", false)) {
    return "";
  }
  Table table({"STAGE", "STATE", "AGENT", "WAITED", "TOOK", "NOTE"});
  for (const Json& stage : build.at("stages")) {
    table.add({cell(stage.at("name")),
               cell(stage.at(stage.at("result").is_null() ? "state" : "result")),
               cell(stage.at("agent")), duration_cell(stage.at("waited_ms")),
               duration_cell(stage.at("duration_ms")), note_on_stage(stage)});
  }
  return table.text() + critical_path_of(build.at("stages"));
}

}  // namespace drover::cli
