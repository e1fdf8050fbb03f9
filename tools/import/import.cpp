#include "tools/import/import.hpp"

#include <boost/filesystem/path.hpp>

#include "config/documents/text_file.hpp"
#include "config/jobs/job_file.hpp"
#include "config/wording.hpp"
#include "tools/import/config_xml/config_xml.hpp"
#include "tools/import/jenkinsfile/jenkinsfile.hpp"
#include "tools/import/limits.hpp"

namespace drover::import {

Imported import_job(std::string_view text, const Request& request) {
  const document::Source source{request.file};
  document::check_size(text.size(), source, limits::import_bytes);
  const std::size_t start = text.find_first_not_of(" \t\n");
  Draft draft(wording::escape(boost::filesystem::path(request.file).filename().string()), request);
  Imported imported;
  try {
    if (start != std::string_view::npos && text[start] == '<') {
      translate_config_xml(text, draft);
    } else {
      translate_jenkinsfile(text, 1, draft);
    }
    imported = draft.finish();
  } catch (const SyntaxFault& fault) {
    source.refuse(fault.line, fault.why);
  } catch (const Error& error) {
    source.refuse(1, error.what());
  }
  // Each part has been checked, but some rules are about the whole.
  if (const auto read = result_of([&] { parse_job_file(imported.job_file, "job.yaml"); }); !read) {
    imported.gaps.push_back({1, std::string("the job file needs mending: ") + read.error().what()});
  }
  return imported;
}

}  // namespace drover::import
