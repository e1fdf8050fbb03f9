// Jenkinsfiles and config.xml.
#include "config/documents/text_file.hpp"
#include "tests/fuzz/target.hpp"
#include "tools/import/import.hpp"

namespace drover::fuzz {
namespace {

void feed_import(std::string_view input) {
  const std::string text = document::decode_text(input, {"Jenkinsfile"});
  const import::Imported imported = import::import_job(text, {"Jenkinsfile"});
  require(imported.gaps.empty() || imported.job_file.find("; exit 1") != std::string::npos ||
              imported.gaps.back().what.starts_with("the job file needs mending"),
          "a job that lacks something has a step that fails");
}

}  // namespace

std::vector<Target> import_targets() { return {{"import", feed_import}}; }

}  // namespace drover::fuzz
