// Turns a declarative Jenkinsfile, or a job's config.xml, into a job file. Nothing else in drover
// depends on this folder, and it runs none of what it reads.
//
// A Jenkinsfile becomes a tree of tokens (groovy/), whose calls are looked up in tables (steps,
// directives, conditions). Those fill a Draft, as the elements of a config.xml do. Whatever a table
// lacks is left out aloud: as a comment, with a step that fails.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace drover::import {

struct Request {
  std::string file;        ///< For messages.
  std::string name;        ///< The job's, or empty to leave that to its file's name.
  std::string source_url;  ///< The repository that the Jenkinsfile is in, or empty.
};

struct Gap {
  std::size_t line = 0;
  std::string what;  ///< As in "the step bat".
};

struct Imported {
  std::string job_file;  ///< YAML.
  std::vector<Gap> gaps;
  std::vector<std::string> notes;   ///< Differences that needn't stop the job.
  std::vector<std::string> chores;  ///< What the operator must provide.
};

/// `text` is UTF-8 with line feeds. Throws an Error with the file and the line if it gives no job.
Imported import_job(std::string_view text, const Request& request);

}  // namespace drover::import
