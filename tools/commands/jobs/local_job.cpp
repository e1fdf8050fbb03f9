#include "tools/commands/jobs/local_job.hpp"

#include <fmt/format.h>
#include <re2/re2.h>

#include <boost/algorithm/string/predicate.hpp>

#include <nlohmann/json.hpp>
#include "config/documents/document_file.hpp"
#include "config/documents/text_file.hpp"
#include "config/jobs/job_export.hpp"
#include "config/jobs/job_file.hpp"
#include "config/jobs/job_warnings.hpp"
#include "config/limits.hpp"
#include "config/wording.hpp"
#include "tools/cli/output.hpp"
#include "tools/commands/supplies/upload.hpp"
#include "tools/console/words.hpp"

namespace drover::cli {
namespace {

Job read_job_file(const std::string& name) {
  const std::string text = document::read_text_file({name}, limits::job_file_bytes);
  auto job = result_of([&] { return parse_job_file(text, name); });
  static const RE2 of_jenkins(R"((?m)\A\s*<\?xml|^\s*(pipeline|node(\(.*\))?)\s*\{)");
  if (!job &&
      (boost::icontains(fs::path(name).filename().string(), "jenkinsfile") ||
       RE2::PartialMatch(text, of_jenkins)) &&
      !document::has_document_extension(name)) {
    throw Error(
        Error::Kind::invalid,
        fmt::format(
            "{0} is a file of Jenkins's; `drover import {0} > NAME.yaml` makes a job file of it",
            wording::escape(name)));
  }
  return std::move(job.value());
}

}  // namespace

LocalJob::LocalJob(const fs::path& file) : job_(read_job_file(file.string())) {
  std::ranges::for_each(warnings_about(job_), say);
  for (Work* work : job_.works_and_defaults()) {
    for (auto* steps : {&work->steps, &work->finally}) {
      for (Step& step : *steps) {
        if (auto* java = std::get_if<JavaStep>(&step.action);
            java != nullptr && java->class_path == ClassPath()) {
          java->class_path = resolver_.resolve(java->patterns, fs::absolute(file).parent_path());
          for (const ClassPathFile& jar : java->class_path.files) {
            jars_.emplace(jar.digest, resolver_.source_of(jar.digest));
          }
        }
      }
    }
  }
}

LocalJob::LocalJob(const std::vector<std::string>& program)
    : job_{{.steps = {{ShellStep{console::join_words(program)}}}}, "adhoc"} {}

void LocalJob::upload_jars(Remote& master) const { upload_blobs(master, jars_); }

Job fetch_job(Remote& master, const std::string& name, std::optional<std::uint64_t> version) {
  const std::string path =
      path_of("jobs", name) + (version ? fmt::format("/versions/{}", *version) : "");
  return parse_definition(http::json_text(master.get(path).at("definition")));
}

std::string changes_on_master(Remote& master, const Job& job) {
  const auto present = result_of([&] { return fetch_job(master, job.name); });
  const auto changes = present ? changes_between(present.value(), job) : std::vector<std::string>();
  return changes.empty()
             ? ""
             : fmt::format("this changes the job {}: {}; `drover jobs history {}` has the way back",
                           job.name, fmt::join(changes, ", "), job.name);
}

const Job& JobFiles::read(const std::string& file) {
  const std::string shown = wording::escape(file);
  try {
    const Job& job = jobs_.emplace_back(fs::path(file)).job();
    write_definition(job);  // It has limits of its own.
    const auto& [first_file, first] = first_files_.try_emplace(job.name, shown, &job).first->second;
    if (*first != job) {
      throw Error(Error::Kind::conflict,
                  fmt::format(R"({} and {} both define the job {}; give one another "name")",
                              first_file, shown, job.name));
    }
    return job;
  } catch (const std::exception& error) {
    const std::string fault = error.what();
    throw Error(Error::Kind::invalid,
                fault.find(shown) == std::string::npos ? shown + ": " + fault : fault);
  }
}

}  // namespace drover::cli
