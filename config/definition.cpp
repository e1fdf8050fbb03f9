// A definition is compact JSON with sorted keys. It spells out every default, so a stored job keeps
// its meaning when a later version changes one.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/job_file.hpp"
#include "config/job_schema.hpp"
#include "config/json_document.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using Json = nlohmann::json;

constexpr int definition_format = 1;

Json write_class_path(const ClassPath& class_path) {
  Json files = Json::array();
  for (const ClassPathFile& file : class_path.files) {
    Json& written = files.emplace_back(
        Json{{"path", file.path}, {"sha256", file.digest.hex()}, {"size", file.size}});
    if (file.is_folder) {
      written["folder"] = true;
    }
  }
  Json links = Json::array();
  for (const ClassPathLink& link : class_path.links) {
    links.push_back({{"path", link.path}, {"target", link.target}});
  }
  return {{"entries", class_path.entries}, {"files", files}, {"links", links}};
}

Json write_step(const ShellStep& step) { return {{"sh", step.script}}; }

Json write_step(const JavaStep& step) {
  return {{"java",
           {{"classpath", step.patterns},
            {"resolved", write_class_path(step.class_path)},
            {"main", step.main},
            {"options", step.options},
            {"args", step.arguments},
            {"home", step.home},
            {"stream", step.stream}}}};
}

Json write_step(const GitStep& step) {
  return {{"git",
           {{"url", step.url},
            {"ref", step.ref},
            {"depth", step.depth},
            {"submodules", step.submodules},
            {"folder", step.folder},
            {"credentials", step.credentials}}}};
}

Json write_steps(const std::vector<Step>& steps) {
  Json written = Json::array();
  for (const Step& step : steps) {
    written.push_back(std::visit([](const auto& kind) { return write_step(kind); }, step));
  }
  return written;
}

Json write_job(const Job& job) {
  Json written{{"format", definition_format},
               {"name", job.name},
               {"labels", job.labels},
               {"parameters", job.parameters},
               {"env", job.environment},
               {"secrets", job.secrets},
               {"steps", write_steps(job.steps)},
               {"finally", write_steps(job.finally)},
               {"priority", job.priority},
               {"clean", job.clean},
               {"leave_running", job.leave_running}};
  written["retry"]["lost"] = job.retries_when_lost;
  written["log"]["limit"] = spell_size(job.log_limit);
  written["keep"]["builds"] = job.keep.builds;
  if (job.log_policy) {
    written["log"]["policy"] = name_of(*job.log_policy);
  }
  if (job.keep.age) {
    written["keep"]["age"] = spell_duration(*job.keep.age);
  }
  if (!job.triggers.cron.empty()) {
    written["cron"] = job.triggers.cron;
  }
  if (!job.triggers.time_zone.empty()) {
    written["time_zone"] = job.triggers.time_zone;
  }
  if (!job.triggers.after.empty()) {
    written["after"] = job.triggers.after;
  }
  if (!job.artifacts.empty()) {
    written["artifacts"] = job.artifacts;
  }
  if (!job.tools.empty()) {
    written["tools"] = job.tools;
  }
  if (!job.mirrors.empty()) {
    written["mirrors"] = job.mirrors;
  }
  if (job.timeout) {
    written["timeout"] = spell_duration(*job.timeout);
  }
  if (job.max_concurrent) {
    written["max_concurrent"] = *job.max_concurrent;
  }
  return written;
}

}  // namespace

std::string write_definition(const Job& job) {
  std::string text;
  try {
    text = write_job(job).dump();
  } catch (const Json::type_error&) {
    throw Error(Error::Kind::invalid,
                fmt::format("job {} has a command or a file name that is not UTF-8; change it",
                            wording::quote(job.name)));
  }
  if (text.size() > limits::definition_bytes) {
    throw Error(Error::Kind::too_large,
                fmt::format("job {} takes {} with its class paths, and the limit is {}; split it",
                            wording::quote(job.name), describe_size(text.size()),
                            describe_size(limits::definition_bytes)));
  }
  return text;
}

Job parse_definition(std::string_view text) {
  const document::Source source{.name = "the job's definition", .has_lines = false};
  const document::Value tree = document::parse_json(text, source, limits::definition_bytes);
  const document::Field root(tree, source);
  const document::Field format = root.require("format");
  if (format.text() != std::to_string(definition_format)) {
    format.refuse(fmt::format("it is {}, and this drover reads only {}; use one version throughout",
                              wording::quote(format.text()), definition_format));
  }
  return read_job(root, JobForm::definition);
}

}  // namespace drover
