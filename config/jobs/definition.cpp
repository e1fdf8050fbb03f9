// A definition is compact JSON with sorted keys. It spells out every default, so a stored job keeps
// its meaning when a later version changes one.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "config/documents/json_document.hpp"
#include "config/jobs/job_file.hpp"
#include "config/jobs/job_schema.hpp"
#include "config/limits.hpp"
#include "config/units.hpp"
#include "config/wording.hpp"

namespace drover {
namespace {

using Json = nlohmann::json;

constexpr int definition_format = 1;

}  // namespace

std::string write_definition(const Job& job) {
  std::string text;
  try {
    Json written = write_job(job);
    written["format"] = definition_format;
    text = written.dump();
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
