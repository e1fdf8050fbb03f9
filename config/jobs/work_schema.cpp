#include "config/jobs/work_schema.hpp"

#include "config/jobs/container_schema.hpp"
#include "config/jobs/step_schema.hpp"
#include "config/jobs/value_shapes.hpp"
#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"

namespace drover {

namespace {

using namespace shapes;
using enum Presence;

constexpr std::size_t glob_limit = 100;

void check_secret_name(const Job& job, const Work& work, const std::string& name) {
  check_variables("secrets", {{name, ""}});
  if (job.parameters.contains(name) || job.environment.contains(name) ||
      work.environment.contains(name)) {
    throw Error(Error::Kind::invalid,
                "secrets: " + name + " is a parameter or in env too; give it a name of its own");
  }
  if (work.secrets.size() > limits::secrets_of_a_job) {
    throw Error(Error::Kind::too_large,
                "secrets: a job may name " + std::to_string(limits::secrets_of_a_job) + " at most");
  }
}

void check_any_step(const Field& field, const std::vector<Step>& steps) {
  if (steps.empty()) {
    field.refuse(R"(there must be at least one step, such as {"sh": "make"})");
  }
}

/// A boolean, or an object that stands for true.
Shape<Confinement> confinement() {
  struct Options {
    bool network = true;
  };
  const auto options = object<Options>({{"network", &Options::network, boolean(), defaulted,
                                         "With false, steps reach nothing but their mirrors."}});
  return {[read = options.read](const Field& field) {
            if (field.is_object()) {
              return read(field).network ? Confinement::sandbox : Confinement::offline;
            }
            return field.boolean() ? Confinement::sandbox : Confinement::none;
          },
          options.schema.with(R"("type": ["boolean", "object"])"),
          [](Confinement value) {
            return value == Confinement::offline ? Json{{"network", false}}
                                                 : Json(value == Confinement::sandbox);
          }};
}

}  // namespace

Keys<Work> work_keys(JobForm form, WorkOwner owner) {
  Shape<Step> step = step_shape(form);
  step.schema = R"("$ref": "#/definitions/step")";
  const auto steps = list(step, limits::steps + (form == JobForm::file ? 0 : 1));  // A checkout.
  const auto globs = list(text(check_glob), glob_limit);
  const auto labels = text([](const std::string& value) { LabelExpression::parse(value); });
  const bool is_job = owner == WorkOwner::job;
  // A stage's empty list overrides the job's, and so must be written.
  const Presence sparse = is_job ? optional : defaulted;
  // clang-format off
  return {
    {"env", &Work::environment, variables(), defaulted,
     "Further variables. A value may use ${NAME}."},
    {"secrets", &Work::secrets, list(text(), limits::secrets_of_a_job), defaulted,
     "The names of secrets, which steps get as variables."},
    {"tools", &Work::tools, distinct(list(name_of_a("tool"), limits::tools_of_a_job)), sparse,
     "The names of tools, whose bin folders steps find on PATH in this order."},
    {"mirrors", &Work::mirrors, distinct(list(name_of_a("mirror"), limits::mirrors_of_a_job)), sparse,
     "The names of mirrors, through which Maven and Gradle resolve in this order."},
    {"steps", &Work::steps, steps.checked(check_any_step, R"("minItems": 1)"),
     is_job ? optional : required, "The steps, in order. The first failure ends them."},
    {"finally", &Work::finally, steps, defaulted,
     "Steps that run afterwards, whatever the outcome."},
    {"artifacts", &Work::artifacts, globs, sparse,
     "Globs for the files that the master keeps with each build, such as target/*.jar."},
    {"tests", &Work::tests, globs, sparse,
     "Globs for JUnit XML reports, such as **/surefire-reports/*.xml."},
    {"allow_no_tests", &Work::allow_no_tests, boolean(), sparse,
     "With true, finding no report doesn't make it unstable."},
    {"timeout", &Work::timeout, maybe(duration()), optional,
     is_job ? "A duration, such as 30m, after which the build is stopped."
            : "A duration, such as 30m, after which an attempt at the stage is stopped."},
    {"clean", &Work::clean, boolean(), defaulted, "Start in an empty workspace."},
    {"checkout", &Work::checkout, maybe(boolean()), optional,
     "With false, it doesn't start in a checkout of the job's source."},
    {"leave_running", &Work::leave_running, boolean(), defaulted,
     "Spare the processes that the steps leave behind."},
    {"sandbox", &Work::sandbox, confinement(), sparse,
     "With true, steps see only the system and their own files. {network: false} also cuts their network."},
    {"image", &Work::image, image_shape(), sparse,
     "An OCI image, such as debian:12, in which the steps run. It may use ${NAME}."},
    {"services", &Work::services, services_shape(), sparse,
     "Containers that run beside the steps, such as a database."},
    {"labels", &Work::labels, labels, defaulted,
     "A label expression that the agent must match, such as linux && !arm."},
    group<Work>("retry", "When the steps are run again.", {
      {"failure", &Work::retries_when_failed, integer(0, limits::retries), sparse,
       "How often after a failure."},
      {"lost", &Work::retries_when_lost, integer(0, limits::retries), defaulted,
       "How often after their agent was lost."}}),
    group<Work>("log", "How the log is stored.", {
      {"policy", &Work::log_policy, maybe(choice<LogPolicy>()), optional,
       "By default, the master's."},
      {"limit", &Work::log_limit, size(), defaulted,
       "The size, such as 1GiB, past which the build fails."}})};
  // clang-format on
}

void settle_work(const Field& field, const Job& job, Work& work) {
  check_container(field, work);
  const auto listed = field.find("secrets");
  for (const Field& item :
       listed ? listed->items(limits::secrets_of_a_job) : std::vector<Field>()) {
    item.check_on_line([&] { check_secret_name(job, work, item.text()); });
  }
  for (const GitStep* git :
       work.steps.empty() ? std::vector<const GitStep*>() : work.steps_of_kind<GitStep>()) {
    if (!git->credentials.empty() && std::ranges::count(work.secrets, git->credentials) == 0) {
      work.secrets.push_back(git->credentials);
    }
  }
  for (const std::string& name : work.secrets) {
    field.check([&] { check_secret_name(job, work, name); });
  }
}

}  // namespace drover
