// What users write.
#include "config/cron.hpp"
#include "config/documents/text_file.hpp"
#include "config/jobs/job_export.hpp"
#include "config/jobs/job_file.hpp"
#include "config/jobs/job_warnings.hpp"
#include "config/jobs/repository_file.hpp"
#include "config/labels.hpp"
#include "config/stages/graph.hpp"
#include "config/units.hpp"
#include "messages/result.hpp"
#include "tests/fuzz/target.hpp"

namespace drover::fuzz {
namespace {

/// JSON that is YAML too, with the keys that the examples leave out.
constexpr auto rare_keys = R"({"name": "a", "labels": "b && !c", "cron": "H 4 * * 1-5",
  "time_zone": "Europe/Oslo", "env": {"D": "e"}, "priority": 1, "max_concurrent": 2,
  "artifacts": ["f/**"], "keep": {"builds": 3, "age": "4d"},
  "steps": [{"git": {"url": "/g.git", "ref": "main", "depth": 1}}]})";

constexpr auto pipeline_keys = R"({"parameters": {"P": {"default": "a", "choices": ["a", "b"]}},
  "stages": [{"name": "a", "matrix": {"M": [1, 2]}, "exclude": [{"M": 2}], "outputs": ["O"],
              "tests": ["*.xml"], "steps": [{"sh": "true"}], "labels": "jdk${M}"},
             {"name": "b", "needs": ["a"], "when": "P == 'a'", "approval": "Go?", "lock": "l",
              "env": {"E": "${P}"}, "steps": [{"sh": "true"}], "retry": {"failure": 1}}]})";

void feed_labels(std::string_view input) {
  const LabelExpression expression = LabelExpression::parse(input);
  expression.matches({});
  expression.matches({"a", "b c"});
}

void feed_cron(std::string_view input) {
  const cctz::civil_minute start(2096, 2, 29, 23, 59);  // The next leap day is eight years off.
  for (const CronLine& line : Cron::parse(input, "job").lines) {
    const cctz::civil_minute next = line.next_after(start);
    require(next > start && line.minutes[next.minute()] && line.hours[next.hour()] &&
                line.days[next.day()] && line.months[next.month()],
            "a line has a next match");
  }
}

void feed_duration(std::string_view input) {
  const Duration duration = parse_duration(input);
  describe_duration(duration);
  const auto again = result_of([&] { return parse_duration(spell_duration(duration)); });
  require(again && again.value() == duration, "a duration reads back as it was");
}

void feed_size(std::string_view input) {
  const std::uint64_t size = parse_size(input);
  describe_size(size);
  const auto again = result_of([&] { return parse_size(spell_size(size)); });
  require(again && again.value() == size, "a size reads back as it was");
}

void feed_units(std::string_view input) {
  if_accepted([&] { feed_duration(input); });
  if_accepted([&] { feed_size(input); });
}

void use(const Job& job) {
  write_definition(job);
  warnings_about(job);
  export_job(job);
  const Graph graph(job);
  graph.work_of(graph.order().back(), {});
}

void feed_json_job(std::string_view input) { use(parse_job_file(input, "job.json")); }

/// As a file on its own, and as one in a repository.
void feed_yaml_job(std::string_view input) {
  static const Job own = parse_job_file(
      "{secrets: [A], labels: b, sandbox: true, source: {url: /c.git, file: d.yaml}}", "job.yaml");
  if_accepted([&] {
    const Job job = with_repository_file(own, input);
    const auto secrets = job.all_secrets();
    require(std::ranges::count(secrets, "A") == std::ssize(secrets) && job.sandbox >= own.sandbox,
            "a repository's file gains nothing");
  });
  use(parse_job_file(document::decode_text(input, {"job.yaml"}), "job.yaml"));
}

void feed_definition(std::string_view input) {
  const Job job = parse_definition(input);
  const std::string definition = write_definition(job);
  const auto again = result_of([&] { return parse_definition(definition); });
  require(again && again.value() == job, "a definition reads back as it was");
}

std::string definition_with_a_class_path() {
  Job job = parse_job_file(rare_keys, "job.json");
  const Job java = parse_job_file(
      R"({"steps": [{"java": {"classpath": ["/a.jar"], "main": "A"}}]})", "job.json");
  JavaStep step = std::get<JavaStep>(java.steps.front().action);
  step.class_path = {.entries = {"b.jar"},
                     .files = {{.path = "a.jar", .size = 1}},
                     .links = {{.path = "b.jar", .target = "a.jar"}}};
  job.steps.push_back({step});
  return write_definition(job);
}

}  // namespace

std::vector<Target> config_targets() {
  return {
      {"labels", feed_labels, {"a && !(b || c)", R"("b c" -> a <-> d)"}},
      {"cron", feed_cron, {"H/15 H(0-7) 1,29 2-12/2 1-5", "TZ=UTC\n# Then:\n@daily\n0 0 29 2 *"}},
      {"units", feed_units, {"1h30m", "1.5 days", "512", "1.5 GiB"}},
      {"json-job", feed_json_job, {rare_keys, pipeline_keys}},
      {"yaml-job", feed_yaml_job, {rare_keys, pipeline_keys}},
      {"definition",
       feed_definition,
       {definition_with_a_class_path(),
        write_definition(parse_job_file(pipeline_keys, "job.json"))}},
  };
}

}  // namespace drover::fuzz
