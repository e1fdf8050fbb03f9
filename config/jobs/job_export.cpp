#include "config/jobs/job_export.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "config/jobs/job_schema.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using nlohmann::json;

/// A longer value is only said to have changed.
constexpr std::size_t shown_bytes = 60;

void drop_defaults(json& object, const json& defaults) {
  for (const auto& [key, usual] : defaults.items()) {
    if (!object.contains(key)) {
      continue;
    }
    if (object[key].is_object() && usual.is_object()) {
      drop_defaults(object[key], usual);
    }
    if (object[key] == usual || object[key] == json::object()) {
      object.erase(key);
    }
  }
}

json without_defaults(const Job& job) {
  Job usual;
  usual.source.emplace();
  json written = write_job(job);
  drop_defaults(written, write_job(usual));
  return written;
}

/// By their names, so that a change inside a pipeline says where it is.
json with_stages_apart(json job) {
  const json stages = job.value("stages", json::array());
  job.erase("stages");
  for (const json& stage : stages) {
    job["stage " + stage.at("name").get<std::string>()] = stage;
  }
  return job;
}

std::string describe_change(const std::string& key, const json& before, const json& after) {
  const std::string was = before.dump();
  const std::string is = after.dump();
  const bool is_short = std::max(was.size(), is.size()) <= shown_bytes;
  if (before.is_null()) {
    return key + " added" + (is_short ? " (" + is + ")" : "");
  }
  if (after.is_null()) {
    return key + " removed" + (is_short ? " (was " + was + ")" : "");
  }
  return key + " changed" + (is_short ? fmt::format(" (from {} to {})", was, is) : "");
}

}  // namespace

std::string export_job(const Job& job) {
  const json written = without_defaults(job);
  nlohmann::ordered_json file;
  for (const auto& key : job_keys(JobForm::file)) {
    if (const std::string name(key.name); written.contains(name)) {
      file[name] = written.at(name);
    }
  }
  return file.dump(2) + "\n";
}

std::vector<std::string> changes_between(const Job& before, const Job& after) {
  const json was = with_stages_apart(without_defaults(before));
  const json is = with_stages_apart(without_defaults(after));
  json both = was;
  both.update(is);
  std::vector<std::string> changes;
  for (const auto& entry : both.items()) {
    const std::string& key = entry.key();
    if (was.value(key, json()) != is.value(key, json())) {
      changes.push_back(
          wording::escape(describe_change(key, was.value(key, json()), is.value(key, json()))));
    }
  }
  if (changes.empty() && before != after) {
    changes.emplace_back("the order of the stages changed");
  }
  return changes;
}

}  // namespace drover
