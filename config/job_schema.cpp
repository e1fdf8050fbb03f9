#include "config/job_schema.hpp"

#include <algorithm>
#include <limits>

#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/step_schema.hpp"

namespace drover {
namespace {

using document::Field;

constexpr std::size_t cron_bytes = 4 * kibibyte;
constexpr std::size_t trigger_items = 100;

std::uint32_t read_count(const Field& field, std::uint32_t least,
                         std::uint32_t most = std::numeric_limits<std::int32_t>::max()) {
  return static_cast<std::uint32_t>(field.integer(least, most));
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

void check_secret_name(const Job& job, const std::string& name) {
  check_variables("secrets", {{name, ""}});
  if (job.parameters.contains(name) || job.environment.contains(name)) {
    throw Error(Error::Kind::invalid,
                "secrets: " + name + " is a parameter or in env too; give it a name of its own");
  }
  if (job.secrets.size() == limits::secrets_of_a_job) {
    throw Error(Error::Kind::too_large,
                "secrets: a job may name " + std::to_string(limits::secrets_of_a_job) + " at most");
  }
}

void read_secrets(const Field& field, Job& job) {
  for (const Field& item : field.items(limits::secrets_of_a_job)) {
    const std::string& name = item.text();
    item.check_on_line([&] { check_secret_name(job, name); });
    job.secrets.push_back(name);
  }
}

/// `what` is "tool" or "mirror".
std::vector<std::string> read_names(const Field& field, std::string_view what, std::size_t limit) {
  std::vector<std::string> names;
  for (const Field& item : field.items(limit)) {
    const std::string& name = item.text();
    item.check([&] { check_name(what, name); });
    if (std::ranges::count(names, name) > 0) {
      item.refuse(name + " is in the list twice");
    }
    names.push_back(name);
  }
  return names;
}

std::vector<Step> read_steps(const Field& field, JobForm form) {
  std::vector<Step> steps;
  for (const Field& item : field.items(limits::steps)) {
    steps.push_back(read_step(item, form));
  }
  return steps;
}

/// A secret that a git step names needn't be listed again.
void add_credentials(const Field& root, Job& job) {
  for (std::size_t index = 0; index < job.step_count(); ++index) {
    const auto* git = std::get_if<GitStep>(&job.step(index));
    if (git != nullptr && !git->credentials.empty() &&
        std::ranges::count(job.secrets, git->credentials) == 0) {
      root.check([&] { check_secret_name(job, git->credentials); });
      job.secrets.push_back(git->credentials);
    }
  }
}

void read_artifacts(const Field& field, Job& job) {
  constexpr std::size_t glob_limit = 100;
  for (const Field& item : field.items(glob_limit)) {
    const std::string& glob = item.text();
    if (glob.empty() || glob.starts_with('/') || glob.find('\0') != std::string::npos ||
        ("/" + glob + "/").find("/../") != std::string::npos) {
      item.refuse(R"(a glob is a path inside the workspace, such as "target/*.jar")");
    }
    if (glob.size() > limits::path_bytes) {
      item.refuse("a glob may have " + std::to_string(limits::path_bytes) + " bytes at most");
    }
    job.artifacts.push_back(glob);
  }
}

void read_identity(const Field& root, JobForm form, Job& job) {
  if (const auto name = form == JobForm::file ? root.find("name") : root.require("name")) {
    job.name = name->text();
    name->check([&] { check_name("job", job.name); });
  }
}

void read_work(const Field& root, JobForm form, Job& job) {
  if (const auto parameters = root.find("parameters")) {
    job.parameters = read_variables(*parameters);
  }
  if (const auto environment = root.find("env")) {
    job.environment = read_variables(*environment);
  }
  if (const auto secrets = root.find("secrets")) {
    read_secrets(*secrets, job);
  }
  if (const auto tools = root.find("tools")) {
    job.tools = read_names(*tools, "tool", limits::tools_of_a_job);
  }
  if (const auto mirrors = root.find("mirrors")) {
    job.mirrors = read_names(*mirrors, "mirror", limits::mirrors_of_a_job);
  }
  const Field steps = root.require("steps");
  job.steps = read_steps(steps, form);
  if (job.steps.empty()) {
    steps.refuse(R"(a job needs at least one step, such as {"sh": "make"})");
  }
  if (const auto finally = root.find("finally")) {
    job.finally = read_steps(*finally, form);
  }
  add_credentials(root, job);
  if (const auto artifacts = root.find("artifacts")) {
    read_artifacts(*artifacts, job);
  }
  if (const auto timeout = root.find("timeout")) {
    job.timeout = timeout->duration();
  }
  if (const auto clean = root.find("clean")) {
    job.clean = clean->boolean();
  }
  if (const auto leave_running = root.find("leave_running")) {
    job.leave_running = leave_running->boolean();
  }
}

void read_scheduling(const Field& root, Job& job) {
  if (const auto labels = root.find("labels")) {
    job.labels = labels->text();
    labels->check([&] { LabelExpression::parse(job.labels); });
  }
  if (const auto priority = root.find("priority")) {
    job.priority = static_cast<int>(priority->integer(-limits::priority, limits::priority));
  }
  if (const auto max_concurrent = root.find("max_concurrent")) {
    job.max_concurrent = read_count(*max_concurrent, 1);
  }
  if (const auto retry = root.find("retry")) {
    retry->allow_keys({"lost"});
    if (const auto lost = retry->find("lost")) {
      job.retries_when_lost = read_count(*lost, 0, limits::retries);
    }
  }
}

/// Only the form: see config/schedule.hpp.
Triggers read_triggers(const Field& root) {
  const auto one_or_many = [](const Field& field) {
    return field.is_list() ? field.items(trigger_items) : std::vector{field};
  };
  Triggers triggers;
  if (const auto cron = root.find("cron")) {
    for (const Field& line : one_or_many(*cron)) {
      triggers.cron += (triggers.cron.empty() ? "" : "\n") + line.text();
    }
    if (triggers.cron.size() > cron_bytes) {
      cron->refuse("it is longer than the limit of " + std::to_string(cron_bytes) + " bytes");
    }
  }
  if (const auto time_zone = root.find("time_zone")) {
    triggers.time_zone = time_zone->text();
  }
  if (const auto after = root.find("after")) {
    for (const Field& item : one_or_many(*after)) {
      const std::string& name = item.text();
      item.check([&] { check_name("job", name); });
      triggers.after.push_back(name);
    }
  }
  return triggers;
}

void read_log(const Field& log, Job& job) {
  log.allow_keys({"policy", "limit"});
  if (const auto policy = log.find("policy")) {
    constexpr auto policies = names(LogPolicy{});
    job.log_policy = static_cast<LogPolicy>(policy->choice({policies.begin(), policies.end()}));
  }
  if (const auto limit = log.find("limit")) {
    job.log_limit = limit->size();
  }
}

Retention read_retention(const Field& field) {
  field.allow_keys({"builds", "age"});
  Retention keep;
  if (const auto builds = field.find("builds")) {
    keep.builds = read_count(*builds, 1);
  }
  if (const auto age = field.find("age")) {
    keep.age = age->duration();
  }
  return keep;
}

}  // namespace

Job read_job(const Field& root, JobForm form) {
  std::vector<std::string_view> keys{
      "name",    "steps",     "finally",  "labels",         "parameters", "env",   "timeout",
      "log",     "keep",      "priority", "max_concurrent", "retry",      "clean", "leave_running",
      "secrets", "artifacts", "cron",     "time_zone",      "after",      "tools", "mirrors"};
  keys.emplace_back(form == JobForm::definition ? "format" : "$schema");  // That is for editors.
  root.allow_keys(keys);

  Job job;
  read_identity(root, form, job);
  read_work(root, form, job);
  read_scheduling(root, job);
  job.triggers = read_triggers(root);
  if (const auto log = root.find("log")) {
    read_log(*log, job);
  }
  if (const auto keep = root.find("keep")) {
    job.keep = read_retention(*keep);
  }
  return job;
}

}  // namespace drover
