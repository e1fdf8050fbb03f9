#include "config/job_schema.hpp"

#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/step_schema.hpp"
#include "config/units.hpp"

namespace drover {
namespace {

using namespace shapes;
using enum Presence;
using Texts = std::vector<std::string>;

constexpr std::size_t cron_bytes = 4 * kibibyte;
constexpr std::size_t trigger_items = 100;
constexpr std::size_t glob_limit = 100;

Shape<Duration> duration() { return {&Field::duration, R"("type": "string")", spell_duration}; }
Shape<std::uint64_t> size() {
  return {&Field::size, R"("type": ["string", "integer"])", spell_size};
}

Shape<std::string> name_of_a(std::string_view what) {
  return text([what](const std::string& name) { check_name(what, name); },
              R"("pattern": "^[A-Za-z0-9_][A-Za-z0-9_.-]*$", "maxLength": 64)");
}

Shape<Texts> distinct_names(std::string_view what, std::size_t most) {
  return list(name_of_a(what), most)
      .checked(
          [](const Field& field, const Texts& names) {
            for (auto name = names.begin(); name != names.end(); ++name) {
              if (std::find(names.begin(), name, *name) != name) {
                field.items(names.size())[static_cast<std::size_t>(name - names.begin())].refuse(
                    *name + " is in the list twice");
              }
            }
          },
          R"("uniqueItems": true)");
}

Variables read_variables(const Field& field) {
  Variables variables;
  for (const Field& member : field.members()) {
    const std::string& value = member.text();
    // Each alone first, so that a fault is shown on its own line.
    member.check_on_line([&] { check_variables(field.key(), {{member.key(), value}}); });
    variables.emplace(member.key(), value);
  }
  field.check_on_line([&] { check_variables(field.key(), variables); });
  return variables;
}

Shape<Variables> variables() {
  return {read_variables,
          R"("type": "object",
    "propertyNames": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"},
    "additionalProperties": {"type": ["string", "number", "boolean"]})"};
}

void check_secret_name(const Job& job, const std::string& name) {
  check_variables("secrets", {{name, ""}});
  if (job.parameters.contains(name) || job.environment.contains(name)) {
    throw Error(Error::Kind::invalid,
                "secrets: " + name + " is a parameter or in env too; give it a name of its own");
  }
  if (job.secrets.size() > limits::secrets_of_a_job) {
    throw Error(Error::Kind::too_large,
                "secrets: a job may name " + std::to_string(limits::secrets_of_a_job) + " at most");
  }
}

void check_secrets(const Field& field, const Job& job) {
  for (const Field& item : field.items(limits::secrets_of_a_job)) {
    item.check_on_line([&] { check_secret_name(job, item.text()); });
  }
}

/// A secret that a git step names needn't be listed again.
void add_credentials(const Field& root, Job& job) {
  for (std::size_t index = 0; index < job.step_count(); ++index) {
    const auto* git = std::get_if<GitStep>(&job.step(index));
    if (git != nullptr && !git->credentials.empty() &&
        std::ranges::count(job.secrets, git->credentials) == 0) {
      job.secrets.push_back(git->credentials);
      root.check([&] { check_secret_name(job, git->credentials); });
    }
  }
}

void check_any_step(const Field& field, const std::vector<Step>& steps) {
  if (steps.empty()) {
    field.refuse(R"(a job needs at least one step, such as {"sh": "make"})");
  }
}

void check_glob(const Field& field, const std::string& glob) {
  if (glob.empty() || glob.starts_with('/') || glob.find('\0') != std::string::npos ||
      ("/" + glob + "/").find("/../") != std::string::npos) {
    field.refuse(R"(a glob is a path inside the workspace, such as "target/*.jar")");
  }
  if (glob.size() > limits::path_bytes) {
    field.refuse("a glob may have " + std::to_string(limits::path_bytes) + " bytes at most");
  }
}

/// Only the form: see config/schedule.hpp.
void check_cron(const Field& field, std::string& cron) {
  cron.erase(0, field.is_list() ? cron.find_first_not_of('\n') : 0);
  if (cron.size() > cron_bytes) {
    field.refuse("it is longer than the limit of " + std::to_string(cron_bytes) + " bytes");
  }
}

template <auto outer, auto inner>
constexpr auto within = [](auto& job) -> auto& { return job.*outer.*inner; };

/// A key that says something to other readers.
Key<Job> ignored(std::string_view name, std::string_view description) {
  return {name, [](const Field&, Job&) {}, [](const Job&) { return Json(); },
          Schema(R"("type": "string")").with("description", description)};
}

Shape<Job> job_shape(JobForm form) {
  Shape<Step> step = step_shape(form);
  step.schema = R"("$ref": "#/definitions/step")";
  const auto steps = list(step, limits::steps);
  const auto labels = text([](const std::string& value) { LabelExpression::parse(value); });
  // clang-format off
  return object<Job>({
      {"name", &Job::name, name_of_a("job"), form == JobForm::file ? defaulted : required,
       "The job's name. By default, the file's name without its extension."},
      {"parameters", &Job::parameters, variables(), defaulted,
       "Variables that a build may set, and their defaults."},
      {"env", &Job::environment, variables(), defaulted,
       "Further variables. A value may use ${NAME}."},
      Key<Job>{"secrets", &Job::secrets, list(text(), limits::secrets_of_a_job), defaulted,
       "The names of secrets, which steps get as variables."}.checked(check_secrets),
      {"tools", &Job::tools, distinct_names("tool", limits::tools_of_a_job), optional,
       "The names of tools, whose bin folders steps find on PATH in this order."},
      {"mirrors", &Job::mirrors, distinct_names("mirror", limits::mirrors_of_a_job), optional,
       "The names of mirrors, through which Maven and Gradle resolve in this order."},
      {"steps", &Job::steps, steps.checked(check_any_step, R"("minItems": 1)"), required,
       "The steps, in order. The first failure ends them."},
      {"finally", &Job::finally, steps, defaulted,
       "Steps that run afterwards, whatever the outcome."},
      {"artifacts", &Job::artifacts, list(text().checked(check_glob), glob_limit), optional,
       "Globs for the files that the master keeps with each build, such as target/*.jar."},
      {"timeout", &Job::timeout, maybe(duration()), optional,
       "A duration, such as 30m, after which the build is stopped."},
      {"clean", &Job::clean, boolean(), defaulted, "Start each build in an empty workspace."},
      {"leave_running", &Job::leave_running, boolean(), defaulted,
       "Spare the processes that the steps leave behind."},
      {"labels", &Job::labels, labels, defaulted,
       "A label expression that the agent must match, such as linux && !arm."},
      {"priority", &Job::priority, integer<int>(-limits::priority, limits::priority), defaulted,
       "Higher leaves the queue first."},
      {"max_concurrent", &Job::max_concurrent, maybe(integer(1)), optional,
       "The most builds of this job that run at once."},
      group<Job>("retry", "When a build is started again.", {
          {"lost", &Job::retries_when_lost, integer(0, limits::retries), defaulted,
           "How often a lost build is started again."}}),
      {"cron", within<&Job::triggers, &Triggers::cron>,
       lines(text(), trigger_items).checked(check_cron), optional,
       "A schedule as Jenkins spells it, such as H 2 * * 1-5, or a list of its lines."},
      {"time_zone", within<&Job::triggers, &Triggers::time_zone>, text(), optional,
       "The schedule's zone, such as Europe/Paris. The master's by default."},
      {"after", within<&Job::triggers, &Triggers::after>,
       one_or_many(name_of_a("job"), trigger_items), optional,
       "Jobs whose successes start this one."},
      group<Job>("log", "How the log is stored.", {
          {"policy", &Job::log_policy, maybe(choice<LogPolicy>()), optional,
           "By default, the master's."},
          {"limit", &Job::log_limit, size(), defaulted,
           "The size, such as 1GiB, past which the build fails."}}),
      group<Job>("keep", "Which finished builds are kept, besides the last success.", {
          {"builds", within<&Job::keep, &Retention::builds>, integer(1), defaulted, "How many."},
          {"age", within<&Job::keep, &Retention::age>, maybe(duration()), optional,
           "For how long, such as 90d."}}),
      form == JobForm::file ? ignored("$schema", "Where an editor finds this schema.")
                            : ignored("format", "")});
  // clang-format on
}

template <JobForm form>
const Shape<Job>& shape() {
  static const Shape<Job> made = job_shape(form);
  return made;
}

}  // namespace

Job read_job(const Field& root, JobForm form) {
  Job job =
      (form == JobForm::file ? shape<JobForm::file>() : shape<JobForm::definition>()).read(root);
  add_credentials(root, job);
  return job;
}

Json write_job(const Job& job) { return shape<JobForm::definition>().write(job); }

std::string job_file_schema() {
  Json schema = shape<JobForm::file>().schema();
  schema.update(
      {{"$schema", "http://json-schema.org/draft-07/schema#"},
       {"title", "A drover job"},
       {"description",
        "What a build does and where it may run. `drover jobs check` has the last word."}});
  schema["definitions"]["step"] = step_shape(JobForm::file).schema();
  return schema.dump(2) + "\n";
}

}  // namespace drover
