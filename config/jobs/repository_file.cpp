#include "config/jobs/repository_file.hpp"

#include <fmt/format.h>

#include "config/documents/text_file.hpp"
#include "config/jobs/job_file.hpp"
#include "config/jobs/job_schema.hpp"
#include "config/jobs/work_schema.hpp"
#include "config/labels.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using document::Field;

/// Besides those that a stage has too. A new key of jobs is closed to the file until it is here.
constexpr auto open_keys = std::to_array<std::string_view>(
    {"$schema", "name", "description", "parameters", "stages", "fail_fast", "workspace"});

std::vector<Field> items_of(const Field& owner, std::string_view key) {
  const auto list = owner.find(key);
  return list ? list->items(limits::document_values) : std::vector<Field>();
}

void refuse_closed_keys(const Field& root) {
  static const auto of_work = work_keys(JobForm::file, WorkOwner::job);
  for (const auto& key : job_keys(JobForm::file)) {
    const auto field = root.find(key.name);
    if (field && std::ranges::count(open_keys, key.name) == 0 &&
        std::ranges::count(of_work, key.name, &shapes::Key<Work>::name) == 0) {
      field->refuse("only the job's own definition may set this, and no file in its repository");
    }
  }
}

void require_granted(const Field& field, const std::vector<std::string>& granted,
                     std::string_view key) {
  if (std::ranges::count(granted, field.text()) == 0) {
    field.refuse(fmt::format(R"(the job doesn't allow {}; an admin can add it to the job's "{}")",
                             wording::escape(field.text()), key));
  }
}

void check_step(const Field& step, const Job& own) {
  if (const auto java = step.find("java")) {
    java->refuse("its class path would be one on the master; run java from an sh step");
  }
  const auto git = step.find("git");
  if (const auto name = git ? git->find("credentials") : std::nullopt) {
    require_granted(*name, own.secrets, "secrets");
  }
}

/// For the top of the file, or a stage.
void check_work(const Field& work, const Job& own) {
  for (const Field& name : items_of(work, "secrets")) {
    require_granted(name, own.secrets, "secrets");
  }
  for (const Field& name : items_of(work, "mirrors")) {
    require_granted(name, own.mirrors, "mirrors");
  }
  if (const auto lock = work.find("lock")) {
    require_granted(*lock, own.source->locks, "source.locks");
  }
  if (const auto spares = work.find("leave_running");
      spares && spares->boolean() && !own.leave_running) {
    spares->refuse("the job's own definition doesn't allow it");
  }
  for (const char* key : {"steps", "finally"}) {
    for (const Field& step : items_of(work, key)) {
      check_step(step, own);
    }
  }
}

void confine(const Field& field, Work& work, const Job& own) {
  if (const auto labels = field.find("labels")) {
    // A value could move the end of a quote, and with it that of the job's own expression.
    if (work.labels.find("${") != std::string::npos &&
        work.labels.find_first_of("\"'") != std::string::npos) {
      labels->refuse("in a repository's file, labels that have a variable can't have quotes");
    }
    work.labels = labels->check([&] { return narrowed_labels(own.labels, work.labels); });
  }
  work.sandbox = std::max(work.sandbox, own.sandbox);
  if (!own.image.empty() && work.image.empty()) {
    field.refuse("the job's own definition has an image, so its steps must run in one");
  }
  work.log_limit = std::min(work.log_limit, own.log_limit);
}

}  // namespace

Job with_repository_file(const Job& own, std::string_view bytes) {
  const document::Source source{own.source.value().file};
  const document::Value tree = parse_job_document(document::decode_text(bytes, source), source);
  const Field root(tree, source);
  refuse_closed_keys(root);

  Job job = own;
  job.secrets.clear();
  job.steps.clear();
  job.stages.clear();
  shapes::group("", "", job_keys(JobForm::file)).read(root, job);
  job.name = own.name;
  for (const auto& [name, parameter] : own.parameters) {  // They may choose agents and locks.
    job.parameters[name] = parameter;
  }
  job.timeout = own.timeout ? std::min(*own.timeout, *job.timeout) : job.timeout;
  check_work(root, own);
  job.environment.insert(own.environment.begin(), own.environment.end());
  confine(root, job, own);
  auto stage = job.stages.begin();
  for (const Field& field : items_of(root, "stages")) {
    check_work(field, own);
    for (const Axis& axis : stage->matrix) {
      if (own.parameters.contains(axis.name)) {
        field.require("matrix").refuse(axis.name + " is a parameter of the job; use another name");
      }
    }
    if (!stage->own_keys.contains("env")) {
      stage->environment = job.environment;
    }
    confine(field, *stage++, own);
  }
  if (job.stages.empty()) {
    root.require("steps");
  }
  settle_job(root, job);
  // As the store and the agents will read it, with the job's own keys.
  root.check([&] { parse_definition(write_definition(job)); });
  return job;
}

}  // namespace drover
