// A job as the submitting machine has it: its definition, and the files behind its class paths.
#pragma once

#include <string>
#include <vector>

#include "actors/classes/class_path_resolver.hpp"
#include "messages/job.hpp"
#include "tools/cli/remote.hpp"

namespace drover::cli {

class LocalJob {
 public:
  /// Reads a job file and finds its jars. Throws Error if either is wrong.
  explicit LocalJob(const fs::path& file);
  /// The job "adhoc", which runs a program with exactly these words.
  explicit LocalJob(const std::vector<std::string>& program);

  const Job& job() const { return job_; }
  /// Sends the jars that the master lacks. A job without any costs no request.
  void upload_jars(Remote& master) const;

 private:
  Job job_;
  ClassPathResolver resolver_;
};

}  // namespace drover::cli
