#include "config/jobs/job_file.hpp"

#include <fmt/core.h>

#include <boost/filesystem/path.hpp>

#include "config/documents/document_file.hpp"
#include "config/jobs/job_schema.hpp"
#include "config/limits.hpp"
#include "config/rules.hpp"
#include "config/schedule.hpp"

namespace drover {
namespace {

/// Comes last, because H depends on the job's name.
void check_schedule(const document::Field& root, const Job& job) {
  if (const auto time_zone = root.find("time_zone")) {
    time_zone->check([&] { find_time_zone(job.triggers.time_zone); });
  }
  if (!job.triggers.cron.empty()) {
    root.require("cron").check([&] { return Schedule(job.triggers, job.name); });
  }
}

}  // namespace

document::Value parse_job_document(std::string_view text, const document::Source& source) {
  document::Value tree = document::parse_document(text, source, limits::job_file_bytes);
  if (tree.kind == document::Value::Kind::null) {
    source.refuse(1, "it is empty");
  }
  return tree;
}

Job parse_job_file(std::string_view text, const std::string& file_name) {
  const document::Source source{file_name};
  const document::Value tree = parse_job_document(text, source);
  const document::Field root(tree, source);
  Job job = read_job(root, JobForm::file);
  if (job.name.empty()) {
    job.name = boost::filesystem::path(file_name).stem().string();
    job.name.erase(0, job.name.starts_with('.') ? 1 : 0);  // As in .drover.yaml.
    if (const auto checked = result_of([&] { check_name("job", job.name); }); !checked) {
      root.refuse(fmt::format(R"(set "name", because the file's own name won't do: {})",
                              checked.error().what()));
    }
  }
  check_schedule(root, job);
  return job;
}

}  // namespace drover
