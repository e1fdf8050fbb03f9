#include "config/jobs/job_schema.hpp"

#include "config/jobs/graph_check.hpp"
#include "config/jobs/source_schema.hpp"
#include "config/jobs/stage_schema.hpp"
#include "config/jobs/step_schema.hpp"
#include "config/jobs/value_shapes.hpp"
#include "config/jobs/work_schema.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"

namespace drover {
namespace {

using namespace shapes;
using enum Presence;

constexpr std::size_t cron_bytes = 4 * kibibyte;
constexpr std::size_t cron_lines = 100;

/// Only the form: see config/schedule.hpp.
void check_cron(const Field& field, std::string& cron) {
  cron.erase(0, field.is_list() ? cron.find_first_not_of('\n') : 0);
  if (cron.size() > cron_bytes) {
    field.refuse("it is longer than the limit of " + std::to_string(cron_bytes) + " bytes");
  }
}

/// Its default alone, or an object.
Shape<Parameter> parameter() {
  // clang-format off
  const auto full = object<Parameter>({
    {"default", &Parameter::default_value, text(), defaulted,
     "Its value unless a build gives another. By default, the first choice."},
    {"choices", &Parameter::choices, distinct(list(text(check_argument), limits::choices)), optional,
     "The only values that it may have."},
    {"description", &Parameter::description, prose(), optional, "What it is for."}});
  // clang-format on
  const auto read = [read = full.read](const Field& field) {
    Parameter parameter = field.is_object() ? read(field) : Parameter{field.text()};
    if (!parameter.choices.empty() && !field.find("default")) {
      parameter.default_value = parameter.choices.front();
    }
    field.check_on_line([&] { check_choice(field.key(), parameter, parameter.default_value); });
    return parameter;
  };
  const auto write = [write = full.write](const Parameter& parameter) {
    return parameter == Parameter{parameter.default_value} ? Json(parameter.default_value)
                                                           : write(parameter);
  };
  return {read, full.schema.with(R"("type": ["string", "number", "boolean", "object"])"), write};
}

Key<Job> parameters() {
  const Shape<Parameter> each = parameter();
  const auto read = [each](const Field& field, Job& job) {
    for (const Field& member : field.members()) {
      check_variable(field, member,
                     (job.parameters[member.key()] = each.read(member)).default_value);
    }
    field.check_on_line([&] { check_variables(field.key(), job.default_parameters()); });
  };
  const auto write = [each](const Job& job) {
    Json written = Json::object();
    for (const auto& [name, parameter] : job.parameters) {
      written[name] = each.write(parameter);
    }
    return written;
  };
  return {"parameters", read, write, variables().schema.with([each] {
            return Json{{"additionalProperties", each.schema()},
                        {"description", "Variables that a build may set, and their defaults."}};
          })};
}

template <auto outer, auto inner>
constexpr auto within = [](auto& job) -> auto& { return job.*outer.*inner; };

/// A key that says something to other readers.
Key<Job> ignored(std::string_view name, std::string_view description) {
  return {name, [](const Field&, Job&) {}, [](const Job&) { return Json(); },
          Schema(R"("type": "string")").with("description", description)};
}

Keys<Job> make_keys(JobForm form) {
  // clang-format off
  Keys<Job> keys{
    {"name", &Job::name, name_of_a("job"), form == JobForm::file ? defaulted : required,
     "The job's name. By default, the file's name without its extension."},
    {"description", &Job::description, prose(), optional, "What the job is for."},
    {"team", &Job::team, name_of_a("team"), optional,
     "The team that it belongs to, and whose secrets it names."},
    parameters(),
    {"fail_fast", &Job::fail_fast, boolean(), optional, "A stage's failure cancels all others."},
    {"workspace", &Job::workspace, choice<WorkspaceMode>(), optional,
     "With shared, the stages that have no labels of their own run in one workspace."},
    {"lock", &Job::lock, title("a lock"), optional,
     "A name that one build or stage on the farm holds at a time."},
    {"priority", &Job::priority, integer<int>(-limits::priority, limits::priority), defaulted,
       "Higher leaves the queue first."},
      {"max_concurrent", &Job::max_concurrent, maybe(integer(1)), optional,
       "The most builds of this job that run at once."},
      {"cron", within<&Job::triggers, &Triggers::cron>,
       lines(text(), cron_lines).checked(check_cron), optional,
       "A schedule as Jenkins spells it, such as H 2 * * 1-5, or a list of its lines."},
      {"time_zone", within<&Job::triggers, &Triggers::time_zone>, text(), optional,
       "The schedule's zone, such as Europe/Paris. The master's by default."},
      {"after", within<&Job::triggers, &Triggers::after>, after_shape(), optional,
       "Jobs whose successes start this one."},
      {"source", &Job::source, maybe(source_shape()), optional,
       "The repository whose pushes start this job, and which its stages start in."},
      {"notify", &Job::notify, notify_shape(), optional, "Who is told of which results."},
      group<Job>("keep", "Which finished builds of each ref are kept, besides its last success.", {
          {"builds", within<&Job::keep, &Retention::builds>, integer(1), defaulted, "How many."},
          {"age", within<&Job::keep, &Retention::age>, maybe(duration()), optional,
           "For how long, such as 90d."}}),
      form == JobForm::file ? ignored("$schema", "Where an editor finds this schema.")
                            : ignored("format", "")};
  // clang-format on
  std::ranges::transform(work_keys(form, WorkOwner::job), std::back_inserter(keys),
                         &Key<Work>::in<Job>);
  keys.push_back(stages_key(form));  // Last, since the others are its defaults.
  return keys;
}

template <JobForm form>
const Keys<Job>& keys() {
  static const Keys<Job> made = make_keys(form);
  return made;
}

template <JobForm form>
const Shape<Job>& shape() {
  static const Shape<Job> made = object(keys<form>());
  return made;
}

}  // namespace

const Keys<Job>& job_keys(JobForm form) {
  return form == JobForm::file ? keys<JobForm::file>() : keys<JobForm::definition>();
}

Job read_job(const Field& root, JobForm form) {
  Job job =
      (form == JobForm::file ? shape<JobForm::file>() : shape<JobForm::definition>()).read(root);
  if (!job.source || job.source->file.empty()) {
    if (job.stages.empty()) {
      root.require("steps");
    }
  } else if (const auto work = root.find(job.stages.empty() ? "steps" : "stages");
             work && form == JobForm::file) {  // A build's definition has both.
    work->refuse("the job takes these from " + job.source->file + "; move them there");
  }
  settle_job(root, job);
  return job;
}

void settle_job(const Field& root, Job& job) {
  if (const auto steps = root.find("steps"); steps && !job.stages.empty()) {
    steps->refuse(R"(a job has "steps" or "stages"; move these into a stage)");
  }
  settle_work(root, job, job);
  check_source(root, job);
  check_graph(root, job);
}

Json write_job(const Job& job) { return shape<JobForm::definition>().write(job); }

std::string job_file_schema() {
  Json schema = shape<JobForm::file>().schema();
  schema.update(
      {{"$schema", "http://json-schema.org/draft-07/schema#"},
       {"title", "A drover job"},
       {"description",
        "What a build does and where it may run. `drover jobs check` has the last word."}});
  schema["oneOf"] = Json::parse(R"([{"required": ["steps"]}, {"required": ["stages"]},
      {"required": ["source"], "properties": {"source": {"required": ["file"]}}}])");
  schema["definitions"]["step"] = step_shape(JobForm::file).schema();
  return schema.dump(2) + "\n";
}

}  // namespace drover
